#include "host/watch/trial_streams.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace streamjam {
namespace {

int open_input() {
  struct stat file{};
  const bool is_file = fstat(STDIN_FILENO, &file) == 0 && S_ISREG(file.st_mode);
  const int input = open(is_file ? "/proc/self/fd/0" : "/dev/null", O_RDONLY | O_CLOEXEC);
  if (is_file && input >= 0) lseek(input, lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
  return input;
}

std::string tail_of(const Descriptor& file, std::size_t most) {
  const auto size = static_cast<std::size_t>(std::max<off_t>(lseek(file.get(), 0, SEEK_END), 0));
  std::string tail(std::min(size, most), '\0');
  tail.resize(std::max<ssize_t>(
      pread(file.get(), tail.data(), tail.size(), static_cast<off_t>(size - tail.size())), 0));
  return tail;
}

}  // namespace

TrialStreams::TrialStreams(bool keeps_errors_apart)
    : input_(open_input()),
      output_(memfd_create("streamjam-output", MFD_CLOEXEC)),
      errors_(keeps_errors_apart ? memfd_create("streamjam-errors", MFD_CLOEXEC)
                                 : fcntl(output_.get(), F_DUPFD_CLOEXEC, 0)) {
  if (input_.get() < 0 || fcntl(output_.get(), F_SETFL, O_APPEND) != 0 ||
      fcntl(errors_.get(), F_SETFL, O_APPEND) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make the program's input and output");
}

std::string TrialStreams::output(std::size_t most) const {
  return tail_of(output_, most);
}

std::string TrialStreams::errors(std::size_t most) const {
  return tail_of(errors_, most);
}

}  // namespace streamjam
