#include "device/inject/timing/timing_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "device/inject/core/trace_writer.hpp"

namespace streamjam::inject {

TimingFile::TimingFile(const std::string& folder) : path_(folder + "/" + std::to_string(getpid())) {}

void TimingFile::add(TimingRecord record, std::string_view text) {
  record.text_bytes = static_cast<std::uint32_t>(text.size());
  const std::scoped_lock lock(mutex_);
  unwritten_.append(reinterpret_cast<const char*>(&record), sizeof record).append(text);
}

Id TimingFile::number_of(const char* name) {
  if (name == nullptr) return no_id;
  std::unique_lock lock(mutex_);
  const auto [known, is_new] = names_.try_emplace(name, static_cast<Id>(names_.size()));
  const Id number = known->second;
  lock.unlock();
  if (is_new) add({.name = number, .kind = TimingRecord::Kind::name}, name);
  return number;
}

void TimingFile::write() {
  const std::scoped_lock only_writer(writing_);
  std::unique_lock lock(mutex_);
  const std::string records = std::exchange(unwritten_, {});
  lock.unlock();
  const int file = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0 || std::cmp_not_equal(::write(file, records.data(), records.size()), records.size()))
    report_problem("it could not write the times of its GPU work to " + path_);
  if (file >= 0) close(file);
}

}  // namespace streamjam::inject
