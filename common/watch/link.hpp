#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstring>
#include <string_view>

// How a watched process reaches `watch`. It connects to a socket that has no file, and sends one byte with
// its journal's descriptor. Each byte back asks it what has finished. The socket's end marks the process's.
namespace streamjam::watched {

/// The variable that names the socket.
inline constexpr const char* link_variable = "STREAMJAM_WATCH";
/// The variable that names a CUPTI library to use in place of the usual ones.
inline constexpr const char* cupti_variable = "STREAMJAM_CUPTI";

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

/// Any user can reach such a socket, so both ends check the other.
inline bool is_own_user(int link) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(link, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

/// The one byte, and room for the descriptor.
class Handover {
 public:
  Handover() = default;
  Handover(const Handover&) = delete;
  Handover& operator=(const Handover&) = delete;
  ~Handover() = default;

  bool send(int link, int descriptor) {
    cmsghdr* header = CMSG_FIRSTHDR(&message_);
    *header = {.cmsg_len = CMSG_LEN(sizeof descriptor), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(header), &descriptor, sizeof descriptor);
    return sendmsg(link, &message_, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
  }

  /// The descriptor, or -1 if none has come.
  int receive(int link) {
    int descriptor = -1;
    if (recvmsg(link, &message_, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) != 1) return descriptor;
    if (const cmsghdr* header = CMSG_FIRSTHDR(&message_);
        header != nullptr && header->cmsg_type == SCM_RIGHTS)
      std::memcpy(&descriptor, CMSG_DATA(header), sizeof descriptor);
    return descriptor;
  }

 private:
  char byte_ = 0;
  iovec data_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control_{};
  msghdr message_{
      .msg_iov = &data_, .msg_iovlen = 1, .msg_control = control_.data(), .msg_controllen = control_.size()};
};

}  // namespace streamjam::watched
