#pragma once

#include <string>
#include <vector>

#include "host/process/descriptor.hpp"

namespace streamjam::watched {

/// The watcher's end of one process's socket.
class Link {
 public:
  explicit Link(Descriptor socket) : socket_(std::move(socket)) {}

  /// The descriptor of its journal, for the caller to own, or -1 if that has not come.
  [[nodiscard]] int receive_trace() const;
  /// Tells the process to query CUDA for the state of its streams. Never blocks.
  void request_answers() const;
  /// The process has ended, or has become another program.
  [[nodiscard]] bool is_closed() const;

 private:
  Descriptor socket_;
};

/// Accepts a connection from each process of this user that starts CUDA with our library injected.
class Listener {
 public:
  struct Arrival {
    Link link;
    /// For the caller to own. -1 if the process left without handing one over.
    int journal;
  };

  /// Throws std::system_error.
  Listener();

  /// The socket's name, which a process finds in its environment.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Those that have arrived since the last call. Never blocks.
  std::vector<Arrival> arrivals();

 private:
  std::string name_;
  Descriptor socket_;
  std::vector<Link> connected_;
};

}  // namespace streamjam::watched
