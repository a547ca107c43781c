#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/watch/link.hpp"
#include "host/process/descriptor.hpp"

namespace streamjam::watched {

/// Takes the messages that this user's processes send from the injected library.
class Listener {
 public:
  struct Arrival {
    /// The process that the message is about.
    pid_t process = 0;
    /// Nothing if the message is not one that this version knows.
    std::optional<Message::Kind> kind;
    std::string program;
    std::string reason;
    /// For the caller to own. -1 if the message came with none.
    int descriptor = -1;
  };

  /// Throws std::system_error.
  Listener();

  /// The socket's name, which a process finds in its environment.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Those that have come since the last call, each process's in the order sent. Never blocks.
  std::vector<Arrival> arrivals();

 private:
  std::string name_;
  Descriptor socket_;
  /// Connections whose message has yet to come.
  std::vector<Descriptor> connected_;
};

}  // namespace streamjam::watched
