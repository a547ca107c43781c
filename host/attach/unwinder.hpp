#pragma once

#include <memory>

#include "host/attach/paused_threads.hpp"
#include "host/attach/remote_process.hpp"

struct Dwfl;

namespace streamjam::watched {

/// Walks the stacks of another process with libdwfl. It opens only the modules' own files.
class Unwinder {
 public:
  /// `process` must outlive this.
  explicit Unwinder(const RemoteProcess& process);
  Unwinder(const Unwinder&) = delete;
  Unwinder& operator=(const Unwinder&) = delete;
  ~Unwinder() = default;

  /// Innermost first. Each address lies within an instruction that has begun.
  std::vector<CodeAddress> frames_of(const PausedThreads::Thread& thread);

 private:
  const RemoteProcess& process_;
  std::unique_ptr<Dwfl, void (*)(Dwfl*)> session_;
  /// The one that is being unwound.
  PausedThreads::Thread thread_;
};

}  // namespace streamjam::watched
