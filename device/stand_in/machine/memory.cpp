#include "device/stand_in/machine/memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>

#include "device/stand_in/machine/context.hpp"
#include "device/stand_in/machine/refusal.hpp"

namespace streamjam::stand_in {
namespace {

/// From this size on, memory is mapped, so that the pages that are never touched cost nothing.
constexpr std::size_t least_mapped = 64U << 10U;
constexpr std::size_t alignment = 512;

void* zeros(std::size_t bytes) {
  if (bytes >= least_mapped) {
    void* mapped =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(mapped != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    return mapped;
  }
  void* block = nullptr;
  if (posix_memalign(&block, alignment, bytes) != 0) throw Refusal(CUDA_ERROR_OUT_OF_MEMORY);
  return std::memset(block, 0, bytes);
}

}  // namespace

Allocation::Allocation(Context* owner, Memory memory, std::size_t size, void* registered)
    : context(owner),
      kind(memory),
      bytes(size),
      start(static_cast<std::byte*>(memory == Memory::registered ? registered : zeros(size))) {}

Allocation::~Allocation() {
  if (kind == Memory::registered) return;
  if (bytes >= least_mapped) {
    munmap(start, bytes);
  } else {
    std::free(start);
  }
}

bool Allocation::holds(const void* address, std::size_t length) const {
  const std::size_t offset = address_of(address) - address_of(start);
  return offset < bytes && length <= bytes - offset;
}

void Allocations::add(const std::shared_ptr<Allocation>& allocation) {
  by_start_[allocation->start] = allocation;
  if (allocation->is_on_device()) used_on_device_[allocation->context->device] += allocation->bytes;
}

void Allocations::remove(const Allocation& allocation) {
  const auto found = by_start_.find(allocation.start);
  require(found != by_start_.end());
  if (allocation.is_on_device()) used_on_device_[allocation.context->device] -= allocation.bytes;
  by_start_.erase(found);
}

void Allocations::remove_all_of(const Context& context) {
  for (auto next = by_start_.begin(); next != by_start_.end();) {
    const Allocation& allocation = *next++->second;
    if (allocation.context == &context) remove(allocation);
  }
}

std::shared_ptr<Allocation> Allocations::find(const void* address) const {
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return nullptr;
  const auto& nearest = std::prev(after)->second;
  return nearest->holds(address, 1) ? nearest : nullptr;
}

bool Allocations::overlap(const void* start, std::size_t bytes) const {
  const auto next = by_start_.lower_bound(start);
  return find(start) || (next != by_start_.end() && address_of(next->first) - address_of(start) < bytes);
}

std::size_t Allocations::free_on(int device) const {
  const auto used = used_on_device_.find(device);
  return device_bytes - std::min(used != used_on_device_.end() ? used->second : 0, device_bytes);
}

}  // namespace streamjam::stand_in
