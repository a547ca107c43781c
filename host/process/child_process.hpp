#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "common/driver/environment.hpp"

namespace streamjam {

/// For a status from waitpid: "exited with status 1", or "was killed by signal 11 (Segmentation fault)".
std::string end_in_words(int status);

/// A fresh process that cannot outlive this object. It has its own process group, so Ctrl-C reaches only
/// the parent, and no standard input or output, so a kernel's printf cannot spoil a report.
class ChildProcess {
 public:
  /// It inherits `descriptors`, and this process's environment with `variables` as its only CUDA tuning
  /// variables. Throws std::system_error.
  ChildProcess(std::vector<std::string> command, const std::vector<int>& descriptors,
               const Environment& variables);
  /// Kills it if need be, and returns once it is gone.
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  [[nodiscard]] pid_t id() const { return id_; }
  /// How it ended, in the words of end_in_words. Nothing while it is still running.
  std::optional<std::string> end();
  /// Waits up to `limit` for it to end, and then returns end().
  std::optional<std::string> wait_for(Duration limit);

 private:
  pid_t id_ = 0;
  std::optional<std::string> end_;
};

}  // namespace streamjam
