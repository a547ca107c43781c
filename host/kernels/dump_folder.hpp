#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <string>

#include "common/finding/kernel.hpp"

namespace streamjam::watched {

/// A folder that only this user can read, in which the driver writes a process's GPU core dump on request.
class DumpFolder {
 public:
  /// Why no dump may be taken on this machine, or an empty string.
  static std::string obstacle();

  /// Throws std::system_error. With `keeps_dumps`, the folder stays if it has a dump.
  explicit DumpFolder(bool keeps_dumps);
  DumpFolder(const DumpFolder&) = delete;
  DumpFolder& operator=(const DumpFolder&) = delete;
  ~DumpFolder();

  /// A process must have these when it starts CUDA.
  [[nodiscard]] std::map<std::string, std::string> variables() const;
  /// Waits for a dump, up to a deadline. That ends the process's CUDA contexts.
  GpuView dump(pid_t process);

 private:
  std::filesystem::path path_;
  bool keeps_dumps_;
  bool has_dump_ = false;
};

}  // namespace streamjam::watched
