#pragma once

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

// Reading the interpreter's structures, whose types we do not have.
namespace streamjam::cpython {

using Address = std::uintptr_t;

inline Address address_of(const void* pointer) {
  return reinterpret_cast<Address>(pointer);
}

template <typename Value = void>
Value* pointer_to(Address address) {
  return reinterpret_cast<Value*>(address);  // NOLINT(performance-no-int-to-ptr): it was read as a number.
}

/// Copies from memory that may not be mapped. If it is not, this fills `to` with zeros. `process` is 0 for
/// this one.
void copy_carefully(void* to, pid_t process, Address from, std::size_t size);

struct Memory {
  /// Whether the addresses may be wild. What cannot be read is then 0.
  bool is_careful = false;
  /// For careful reads: another process whose memory this is, or 0.
  pid_t process = 0;

  void copy(void* to, Address from, std::size_t size) const {
    if (is_careful)
      copy_carefully(to, process, from, size);
    else
      std::memcpy(to, pointer_to(from), size);
  }

  template <typename Value = Address>
  [[nodiscard]] Value read(Address from) const {
    Value value;
    copy(&value, from, sizeof value);
    return value;
  }
};

inline constexpr Memory trusted_memory{false};
inline constexpr Memory doubtful_memory{true};

}  // namespace streamjam::cpython
