// Allocating and freeing memory, and questions about it.

#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

std::byte* allocate_now(Memory kind, std::size_t bytes) {
  Context& context = working_context();
  make_call(context, OpKind::alloc, Call::allocate);
  return allocate(context, kind, bytes);
}

/// A free waits for the context that the memory belongs to, whichever is current.
void release(const std::shared_ptr<Allocation>& allocation, Call call) {
  make_call(*allocation->context, OpKind::free, call);
  machine().memory.remove(*allocation);
}

void answer(void* place, CUpointer_attribute attribute, CUdeviceptr address, const Allocation* found) {
  const auto give = [&]<typename Value>(Value value) {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): the driver gives 0 for unknown memory.
    out(static_cast<Value*>(place)) = found != nullptr ? value : Value();
  };
  const bool is_on_device = found != nullptr && found->is_on_device();
  const bool is_managed = found != nullptr && found->is_managed;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: give(found != nullptr ? found->context : nullptr); break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      give(is_on_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: give(address); break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: give(is_on_device && !is_managed ? 0 : address); break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: give(is_managed ? 1U : 0U); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: give(found != nullptr ? found->context->device : 0); break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: give(found != nullptr ? found->start : nullptr); break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: give(found != nullptr ? found->bytes : 0); break;
    default: refuse_as_not_modelled("this attribute of a pointer, in cuPointerGetAttribute");
  }
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return gpu_call([&] {
    require(address != nullptr && bytes > 0);
    out(address) = address_of(allocate_now(Memory::device, bytes));
  });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, std::size_t* pitch, std::size_t width, std::size_t height,
                         unsigned /*element*/) {
  if (pitch == nullptr) return CUDA_ERROR_INVALID_VALUE;
  constexpr std::size_t alignment = 512;
  *pitch = (width + alignment - 1) / alignment * alignment;
  std::size_t bytes = 0;
  return __builtin_mul_overflow(*pitch, height, &bytes) ? CUDA_ERROR_OUT_OF_MEMORY
                                                        : cuMemAlloc(address, bytes);
}

CUresult cuMemAllocManaged(CUdeviceptr* address, std::size_t bytes, unsigned /*flags*/) {
  return gpu_call([&] {
    require(address != nullptr && bytes > 0);
    const std::byte* const start = allocate_now(Memory::device, bytes);
    allocation_at(start)->is_managed = true;
    out(address) = address_of(start);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return gpu_call([&] {
    if (address == 0) {
      make_call(working_context(), OpKind::free_null, Call::query);
      return;
    }
    const auto allocation = allocation_at(pointer_of(address));
    require(allocation->is_on_device());
    release(allocation,
            allocation->kind == Memory::stream_ordered ? Call::stream_ordered_memory : Call::free);
  });
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned flags) {
  return gpu_call([&] {
    require(address != nullptr &&
            flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP | CU_MEMHOSTALLOC_WRITECOMBINED));
    out(address) = allocate_now(Memory::pinned, bytes);
    if (bytes > 0) allocation_at(*address)->flags = flags;
  });
}

CUresult cuMemAllocHost(void** address, std::size_t bytes) {
  return cuMemHostAlloc(address, bytes, 0);
}

CUresult cuMemFreeHost(void* address) {
  return gpu_call([&] {
    if (address == nullptr) return;
    const auto allocation = allocation_at(address);
    require(allocation->kind == Memory::pinned);
    release(allocation, Call::free_host);
  });
}

CUresult cuMemHostRegister(void* address, std::size_t bytes, unsigned flags) {
  return gpu_call([&] {
    require(address != nullptr && bytes > 0);
    Context& context = working_context();
    make_call(context, OpKind::alloc, Call::allocate);
    const auto known = machine().memory.find(address);
    require(!known || known->kind == Memory::registered);
    require(!machine().memory.overlap(address, bytes), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    const auto registered = std::make_shared<Allocation>(&context, Memory::registered, bytes, address);
    registered->flags = flags;
    machine().memory.add(registered);
  });
}

CUresult cuMemHostUnregister(void* address) {
  return gpu_call([&] {
    require(machine().memory.find(address) != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    const auto allocation = allocation_at(address);
    require(allocation->kind == Memory::registered);
    release(allocation, Call::unregister);
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* on_device, void* address, unsigned flags) {
  return plain_call([&] {
    const auto found = machine().memory.find(address);
    require(flags == 0 && found && !found->is_on_device());
    out(on_device) = address_of(address);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* address) {
  return plain_call([&] {
    const auto found = machine().memory.find(address);
    require(found && !found->is_on_device());
    out(flags) = found->flags | CU_MEMHOSTALLOC_DEVICEMAP;
  });
}

CUresult cuMemGetInfo(std::size_t* free_bytes, std::size_t* total) {
  return gpu_call([&] {
    const int device = working_context().device;
    if (free_bytes != nullptr) *free_bytes = machine().memory.free_on(device);
    if (total != nullptr) *total = Allocations::device_bytes;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  return plain_call([&] {
    const auto found = machine().memory.find(pointer_of(address));
    require(found != nullptr, CUDA_ERROR_NOT_FOUND);
    if (start != nullptr) *start = address_of(found->start);
    if (bytes != nullptr) *bytes = found->bytes;
  });
}

CUresult cuPointerGetAttribute(void* place, CUpointer_attribute attribute, CUdeviceptr address) {
  return plain_call([&] {
    const auto found = machine().memory.find(pointer_of(address));
    require(found != nullptr);
    answer(place, attribute, address, found.get());
  });
}

// NOLINTNEXTLINE(readability-non-const-parameter): cuda.h declares it so.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** places,
                                CUdeviceptr address) {
  return plain_call([&] {
    const auto found = machine().memory.find(pointer_of(address));
    for (unsigned index = 0; index < count; ++index)
      answer(places[index], attributes[index], address, found.get());
  });
}

// A pool keeps no memory here, so there is nothing to tell one from another, and nothing to set or trim.

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool* pool, CUdevice device) {
  return plain_call([&] {
    require(device >= 0 && std::cmp_less(device, machine().devices.size()), CUDA_ERROR_INVALID_DEVICE);
    out(pool) = reinterpret_cast<CUmemoryPool>(&machine().devices[device]);
  });
}

CUresult cuDeviceGetMemPool(CUmemoryPool* pool, CUdevice device) {
  return cuDeviceGetDefaultMemPool(pool, device);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* properties) {
  return properties != nullptr ? cuDeviceGetDefaultMemPool(pool, properties->location.id)
                               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  return plain_call([&] { require(pool != nullptr); });
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute /*attribute*/, void* value) {
  return plain_call([&] { require(pool != nullptr && value != nullptr); });
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, std::size_t /*kept*/) {
  return plain_call([&] { require(pool != nullptr); });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
