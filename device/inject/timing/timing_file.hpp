#pragma once

#include <map>
#include <mutex>
#include <string>

#include "common/watch/timing.hpp"

namespace streamjam::inject {

/// Collects a process's timing records from any thread, and appends them to its file.
class TimingFile {
 public:
  explicit TimingFile(const std::string& folder);

  void add(watched::TimingRecord record, std::string_view text = {});
  /// The number of a kernel's name. CUPTI gives every record of one kernel the same pointer.
  watched::Id number_of(const char* name);
  /// It keeps no descriptor, since the program may close any of them.
  void write();

 private:
  std::string path_;
  std::mutex mutex_;
  std::string unwritten_;
  std::map<const char*, watched::Id> names_;
  /// Held for the whole of a write, so that the program's threads can add records meanwhile.
  std::mutex writing_;
};

}  // namespace streamjam::inject
