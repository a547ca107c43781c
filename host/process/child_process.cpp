#include "host/process/child_process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "common/text/format.hpp"
#include "host/process/start_process.hpp"

namespace streamjam {

std::string end_in_words(int status) {
  if (!WIFSIGNALED(status)) return text("exited with status {}", WEXITSTATUS(status));
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's is safe for a signal that exists.
  return text("was killed by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
}

ChildProcess::ChildProcess(std::vector<std::string> command, const std::vector<int>& descriptors,
                           const Environment& variables) {
  HelperSetup setup{
      .command = std::move(command),
      .descriptors = {{STDIN_FILENO, HelperSetup::null_device}, {STDOUT_FILENO, HelperSetup::null_device}},
      .unset_variables = tuning_variables(),
      .variables = {variables.begin(), variables.end()},
      .has_own_group = true};
  for (const int descriptor : descriptors) setup.descriptors[descriptor] = descriptor;
  id_ = start_helper(std::move(setup));
}

ChildProcess::~ChildProcess() {
  if (!end_) kill_and_reap(id_);
}

std::optional<std::string> ChildProcess::end() {
  int status = 0;
  if (end_ || waitpid(id_, &status, WNOHANG) != id_) return end_;
  end_ = end_in_words(status);
  return end_;
}

std::optional<std::string> ChildProcess::wait_for(Duration limit) {
  for (const auto give_up = Clock::now() + limit; !end() && Clock::now() < give_up;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return end_;
}

}  // namespace streamjam
