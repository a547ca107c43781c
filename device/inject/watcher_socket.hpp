#pragma once

#include <sys/stat.h>

namespace streamjam::inject {

/// The program may close any descriptor, and then get the same number for a file of its own.
class WatcherSocket {
 public:
  WatcherSocket() = default;
  explicit WatcherSocket(int descriptor) : descriptor_(descriptor) { fstat(descriptor, &file_); }

  /// The descriptor, or -1 if it is no longer this socket.
  [[nodiscard]] int get() const {
    struct stat now{};
    const bool is_same =
        fstat(descriptor_, &now) == 0 && now.st_dev == file_.st_dev && now.st_ino == file_.st_ino;
    return is_same ? descriptor_ : -1;
  }

 private:
  int descriptor_ = -1;
  struct stat file_{};
};

}  // namespace streamjam::inject
