#pragma once

#include <map>
#include <optional>

#include "common/python/frames.hpp"
#include "host/attach/remote_process.hpp"

namespace streamjam::watched {

/// The interpreter of another process. Threads are given by the ids that the process itself has for them.
class RemotePython {
 public:
  /// `process` must outlive this. If it has no interpreter that can be read, this finds no frames and no GIL.
  explicit RemotePython(const RemoteProcess& process);

  /// Innermost first. The threads should be paused.
  [[nodiscard]] std::map<pid_t, std::vector<CallStack::PythonFrame>> frames() const;
  /// Whether a futex is a part of the main interpreter's GIL.
  [[nodiscard]] bool is_in_gil(std::uint64_t address) const {
    return gil_ != 0 && address - gil_ < sizeof(cpython::GilState);
  }
  /// 0 if nobody holds it.
  [[nodiscard]] pid_t holder_of_gil() const;

  /// The version of an interpreter that cannot be read, as far as it is known.
  std::string unread_version;

 private:
  [[nodiscard]] std::vector<CallStack::PythonFrame> frames_of(cpython::Address state) const;

  const RemoteProcess& process_;
  /// Its `runtime` is 0 if there is none to read.
  cpython::Runtime python_;
  cpython::Address gil_ = 0;
};

}  // namespace streamjam::watched
