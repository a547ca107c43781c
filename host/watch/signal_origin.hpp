#pragma once

#include <sys/types.h>

#include "host/process/descriptor.hpp"

namespace streamjam::watched {

/// Tells a signal that was sent to this process's whole group, or to its whole job, from one that was sent to
/// this process alone. The signal itself does not say which it was. So we keep an idle child that blocks
/// every signal: if the signal is pending there too, it was sent to the group.
class SignalOrigin {
 public:
  SignalOrigin() { start(); }

  /// Call it once for each signal that this process takes. False if there is no way to tell.
  bool has_also_got(int signal);
  /// That of the idle child, or 0.
  [[nodiscard]] pid_t id() const { return id_; }

 private:
  void start();

  pid_t id_ = 0;
  /// The child ends when this is closed.
  Descriptor input_{-1};
};

}  // namespace streamjam::watched
