#include "host/watch/listener.hpp"

#include <random>
#include <system_error>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

template <std::size_t Size>
std::string string_in(const std::array<char, Size>& letters) {
  return {letters.data(), strnlen(letters.data(), Size)};
}

}  // namespace

Listener::Listener()
    : name_(text("streamjam-{}-{:08x}", getpid(), std::random_device()())),
      socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const LinkAddress address(name_);
  if (bind(socket_.get(), address.get(), address.size()) != 0 || listen(socket_.get(), SOMAXCONN) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make a socket for the program to reach");
}

std::vector<Listener::Arrival> Listener::arrivals() {
  // Each needs two descriptors, so a long queue is taken a part at a time.
  constexpr std::size_t most_at_once = 256;
  for (std::size_t taken = 0; taken < most_at_once; ++taken) {
    Descriptor accepted(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (accepted.get() < 0) break;
    if (peer_of(accepted.get()) >= 0) connected_.push_back(std::move(accepted));
  }
  std::vector<Arrival> arrived;
  for (Descriptor& link : std::exchange(connected_, {})) {
    Envelope envelope;
    Arrival arrival{.process = peer_of(link.get())};
    const auto received = envelope.receive(link.get(), arrival.descriptor);
    if (received < 0 && errno == EAGAIN) connected_.push_back(std::move(link));
    // A process that was killed between connecting and sending has nothing left to watch.
    if (received <= 0) continue;
    const Message& message = envelope.message;
    if (received == sizeof message && message.version == Message::this_version) {
      arrival = {message.process != 0 ? message.process : arrival.process, message.kind,
                 string_in(message.program), string_in(message.reason), arrival.descriptor};
    }
    arrived.push_back(std::move(arrival));
  }
  return arrived;
}

}  // namespace streamjam::watched
