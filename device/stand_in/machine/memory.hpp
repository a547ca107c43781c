#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>

#include "common/plan/plan.hpp"

namespace streamjam::stand_in {

class Context;

/// Memory that CUDA knows of. All of it is host memory. Queued work shares the ownership of what it uses, so
/// that a program that frees memory too early cannot crash the stand-in.
struct Allocation {
  /// Allocates zeros, unless `registered` gives the program's own memory. Throws Refusal.
  Allocation(Context* owner, Memory memory, std::size_t size, void* registered = nullptr);
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  [[nodiscard]] bool is_on_device() const { return kind == Memory::device || kind == Memory::stream_ordered; }
  [[nodiscard]] bool holds(const void* address, std::size_t length) const;

  Context* context;
  Memory kind;
  std::size_t bytes;
  std::byte* start;
  bool is_managed = false;
  /// It belongs to a `__device__` variable, and cannot be freed.
  bool is_variable = false;
  unsigned flags = 0;
};

class Allocations {
 public:
  /// What each GPU is said to have.
  static constexpr std::size_t device_bytes = 80ULL << 30U;

  void add(const std::shared_ptr<Allocation>& allocation);
  void remove(const Allocation& allocation);
  void remove_all_of(const Context& context);

  /// The allocation that holds an address, or null if the memory is pageable.
  [[nodiscard]] std::shared_ptr<Allocation> find(const void* address) const;
  [[nodiscard]] bool overlap(const void* start, std::size_t bytes) const;
  [[nodiscard]] std::size_t free_on(int device) const;

 private:
  std::map<const void*, std::shared_ptr<Allocation>> by_start_;
  std::map<int, std::size_t> used_on_device_;
};

// NOLINTBEGIN(performance-no-int-to-ptr): the driver's interface gives addresses as numbers.
inline std::byte* pointer_of(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);
}
// NOLINTEND(performance-no-int-to-ptr)
inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

}  // namespace streamjam::stand_in
