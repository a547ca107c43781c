// Contexts, and which of them is current.

#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

CUcontext handle_of(Context* context) {
  return reinterpret_cast<CUcontext>(context);
}

/// Null stands for the current one.
Context& context_at(CUcontext handle) {
  if (handle == nullptr) return current_context();
  auto* const context = reinterpret_cast<Context*>(handle);
  require(machine().legacy_streams.contains(context), CUDA_ERROR_INVALID_CONTEXT);
  return *context;
}

Device& device_at(CUdevice number) {
  require(number >= 0 && std::cmp_less(number, machine().devices.size()), CUDA_ERROR_INVALID_DEVICE);
  Device& device = machine().devices[number];
  if (device.primary == nullptr) device.primary = &machine().add_context(number);
  return device;
}

CUresult create_context(CUcontext* made, unsigned flags, CUdevice device, bool is_plain) {
  return gpu_call([&] {
    if (!is_plain) refuse_as_not_modelled("a context with only a part of a GPU");
    device_at(device);
    out(made) = handle_of(this_thread().contexts.emplace_back(&machine().add_context(device)));
    current_context().flags = flags;
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return plain_call([&] {
    out(context) = handle_of(device_at(device).primary);
    ++device_at(device).retains;
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return gpu_call([&] {
    require(device_at(device).retains > 0, CUDA_ERROR_INVALID_CONTEXT);
    if (--device_at(device).retains == 0) machine().empty(*device_at(device).primary);
  });
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
  return gpu_call([&] { machine().empty(*device_at(device).primary); });
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags) {
  return plain_call([&] { device_at(device).primary->flags = flags; });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return plain_call([&] {
    out(flags) = device_at(device).primary->flags;
    out(is_active) = device_at(device).retains > 0 ? 1 : 0;
  });
}

extern "C" CUresult cuCtxCreate_v2(CUcontext* made, unsigned flags, CUdevice device) {
  return create_context(made, flags, device, true);
}

extern "C" CUresult cuCtxCreate_v3(CUcontext* made, CUexecAffinityParam* /*affinities*/, int count,
                                   unsigned flags, CUdevice device) {
  return create_context(made, flags, device, count == 0);
}

#if CUDA_VERSION >= 12050
CUresult cuCtxCreate_v4(CUcontext* made, CUctxCreateParams* more, unsigned flags, CUdevice device) {
  return create_context(made, flags, device, more == nullptr || more->numExecAffinityParams == 0);
}
#endif

CUresult cuCtxDestroy(CUcontext handle) {
  return gpu_call([&] {
    require(handle != nullptr);
    Context& context = context_at(handle);
    require(device_at(context.device).primary != &context, CUDA_ERROR_INVALID_CONTEXT);
    machine().empty(context);
    machine().legacy_streams.erase(&context);
    auto& stack = this_thread().contexts;
    if (!stack.empty() && stack.back() == &context) stack.pop_back();
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return quick_call([&] {
    const auto& stack = this_thread().contexts;
    out(context) = stack.empty() ? nullptr : handle_of(stack.back());
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return plain_call([&] {
    // NOLINTNEXTLINE(misc-const-correctness): the thread's stack needs to change it.
    Context* const chosen = context != nullptr ? &context_at(context) : nullptr;
    auto& stack = this_thread().contexts;
    if (!stack.empty()) stack.pop_back();
    if (chosen != nullptr) stack.push_back(chosen);
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return plain_call([&] {
    require(context != nullptr);
    this_thread().contexts.push_back(&context_at(context));
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return quick_call([&] {
    auto& stack = this_thread().contexts;
    require(!stack.empty(), CUDA_ERROR_INVALID_CONTEXT);
    if (context != nullptr) *context = handle_of(stack.back());
    stack.pop_back();
  });
}

extern "C" CUresult cuCtxGetDevice_v2(CUdevice* device, CUcontext context) {
  return plain_call([&] { out(device) = context_at(context).device; });
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return cuCtxGetDevice_v2(device, nullptr);
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return plain_call([&] { out(id) = machine().legacy_streams.at(&context_at(context))->id; });
}

CUresult cuCtxGetFlags(unsigned* flags) {
  return plain_call([&] { out(flags) = current_context().flags; });
}

extern "C" CUresult cuCtxSynchronize_v2(CUcontext context) {
  return gpu_call([&] { make_call(context_at(context), OpKind::sync_device, Call::device_sync); });
}

CUresult cuCtxSynchronize() {
  return cuCtxSynchronize_v2(nullptr);
}

CUresult cuCtxSetLimit(CUlimit limit, std::size_t value) {
  return gpu_call([&] {
    require(limit < CU_LIMIT_MAX);
    Context& context = working_context();
    const bool moves_memory = limit <= CU_LIMIT_MALLOC_HEAP_SIZE;
    make_call(context, OpKind::set_limit, moves_memory ? Call::set_limit : Call::information);
    context.limits[limit] = value;
  });
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit limit) {
  return plain_call([&] {
    require(limit < CU_LIMIT_MAX);
    out(value) = working_context().limits[limit];
  });
}

CUresult cuCtxSetCacheConfig(CUfunc_cache /*preference*/) {
  return plain_call([] { working_context(); });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return plain_call([&] {
    working_context();
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags) {
  return gpu_call([&] {
    require(flags == 0 && peer != nullptr);
    Context& context = working_context();
    require(context.device != context_at(peer).device, CUDA_ERROR_PEER_ACCESS_UNSUPPORTED);
    require(context.peers.insert(&context_at(peer)).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  });
}

CUresult cuCtxDisablePeerAccess(CUcontext peer) {
  return gpu_call([&] {
    require(working_context().peers.erase(&context_at(peer)) > 0, CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
