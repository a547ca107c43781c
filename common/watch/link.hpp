#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// How a watched process reaches `watch`. It connects to a socket that has no file, sends one message, and
// closes the connection. It keeps no descriptor, since the program may close any of them.
namespace streamjam::watched {

/// The variable that names the socket.
inline constexpr const char* link_variable = "STREAMJAM_WATCH";
/// The variable that names a CUPTI library. If it is set, that library reports the driver's calls.
inline constexpr const char* cupti_variable = "STREAMJAM_CUPTI";
/// A thread that gets this signal writes its stack into the trace. A process ignores it by default.
inline constexpr int stack_signal = SIGURG;

/// The variables in which launchers give a process its rank. The first that is set counts.
inline constexpr std::array rank_variables{"RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                           "SLURM_PROCID"};

/// Whether the signal tells of a fault in the program, and not that someone wants it to end.
constexpr bool is_fault(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE || signal == SIGABRT;
}

struct Message {
  /// The library and the program come from one build, but an old library may still be installed.
  static constexpr std::uint8_t this_version = 3;

  enum class Kind : std::uint8_t {
    /// These two come with the descriptor of that memory, unless the process could not make it.
    trace,
    gpu_trace,
    /// `program` is being started in a way that the library cannot follow, for `reason`.
    unfollowed,
    /// The driver has forked the sender for its own use, as it does for a debugger.
    drivers_own,
  };

  std::uint8_t version = this_version;
  Kind kind = Kind::trace;
  /// For `unfollowed`: the process that runs the program, or 0 if the sender is about to.
  std::int32_t process = 0;
  /// Each ends with a zero.
  std::array<char, 128> program{};
  std::array<char, 128> reason{};
};

class LinkAddress {
 public:
  explicit LinkAddress(std::string_view name)
      : length_(name.copy(&address_.sun_path[1], sizeof address_.sun_path - 1)) {}

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address_); }
  [[nodiscard]] socklen_t size() const {
    return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length_);
  }

 private:
  sockaddr_un address_{.sun_family = AF_UNIX};
  std::size_t length_;
};

/// The process at the other end, or -1 if it is another user's. Any user can reach such a socket, so both
/// ends check.
inline pid_t peer_of(int link) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid() ? peer.pid
                                                                                               : -1;
}

/// A message, and room for a descriptor.
class Envelope {
 public:
  explicit Envelope(const Message& content = {}) : message(content) {}
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;
  ~Envelope() = default;

  /// `descriptor` may be -1.
  bool send(int link, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&header_);
    *header = {.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    if (descriptor < 0) header_.msg_controllen = 0;
    return sendmsg(link, &header_, MSG_NOSIGNAL | MSG_DONTWAIT) == sizeof message;
  }

  /// Returns what recvmsg does, and never blocks. `descriptor` is set if one came.
  ssize_t receive(int link, int& descriptor) {
    const ssize_t received = recvmsg(link, &header_, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    const cmsghdr* header = received > 0 ? CMSG_FIRSTHDR(&header_) : nullptr;
    if (header != nullptr && header->cmsg_type == SCM_RIGHTS)
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return received;
  }

  Message message;

 private:
  iovec data_{&message, sizeof message};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr header_{
      .msg_iov = &data_, .msg_iovlen = 1, .msg_control = control_.data(), .msg_controllen = control_.size()};
};

}  // namespace streamjam::watched
