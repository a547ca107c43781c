#include "host/watch/listener.hpp"

#include <random>
#include <system_error>

#include "common/text/format.hpp"
#include "common/watch/link.hpp"

namespace streamjam::watched {

int Link::receive_trace() const {
  return Handover().receive(socket_.get());
}

void Link::request_answers() const {
  send(socket_.get(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool Link::is_closed() const {
  char byte = 0;
  const auto received = recv(socket_.get(), &byte, 1, MSG_PEEK | MSG_DONTWAIT);
  return received == 0 || (received < 0 && errno == ECONNRESET);
}

Listener::Listener()
    : name_(text("streamjam-{}-{:08x}", getpid(), std::random_device()())),
      socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const LinkAddress address(name_);
  if (bind(socket_.get(), address.get(), address.size()) != 0 || listen(socket_.get(), SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for the program to reach");
}

std::vector<Listener::Arrival> Listener::arrivals() {
  while (true) {
    Descriptor accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (accepted.get() < 0) break;
    if (is_own_user(accepted.get())) connected_.emplace_back(std::move(accepted));
  }
  std::vector<Arrival> arrived;
  for (Link& link : std::exchange(connected_, {})) {
    if (const int journal = link.receive_trace(); journal >= 0 || link.is_closed()) {
      arrived.push_back({std::move(link), journal});
    } else {
      connected_.push_back(std::move(link));
    }
  }
  return arrived;
}

}  // namespace streamjam::watched
