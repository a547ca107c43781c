// The calls that make and destroy contexts, streams, events and memory.

#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

void end_primary_context(Caller& caller, CUdevice device) {
  caller.process.streams.remove_of_primary_context(device);
  caller.process.kernels.unload_all(static_cast<Id>(device));
}

void add_contexts(Handlers& handlers) {
  handlers.add({"cuDevicePrimaryCtxRetain"}, Call::information, nullptr,
               [](Caller& caller, const CUcontext* context, CUdevice device) {
                 caller.process.streams.add_primary_context(*context, device);
               });
  handlers.add({"cuGreenCtxCreate"}, Call::allocate, nullptr,
               [](Caller& caller, const GreenContext* green, Unread, CUdevice device) {
                 caller.process.streams.add_green_context(*green, device);
               });
  handlers.add({"cuCtxFromGreenCtx"}, Call::allocate, nullptr,
               [](Caller& caller, const CUcontext* context, GreenContext green) {
                 caller.process.streams.add_context_of(green, *context);
               });
  handlers.add({"cuCtxSetLimit"}, Call::set_limit);

  const auto keep_prober_out = [](Caller& caller) { caller.keep_prober_from(no_id); };
  handlers.add({"cuGreenCtxDestroy"}, Call::free, keep_prober_out,
               [](Caller& caller, GreenContext green) { caller.process.streams.remove_of(green); });
  handlers.add({"cuCtxDestroy", "cuCtxDestroy_v2", "cuCtxDetach"}, Call::free, keep_prober_out,
               [](Caller& caller, CUcontext context) {
                 caller.process.streams.remove_of(context);
                 caller.process.kernels.doubt_handles();
               });
  handlers.add({"cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxReset_v2"}, Call::free, keep_prober_out,
               [](Caller& caller, CUdevice device) { end_primary_context(caller, device); });
  // Only the last release ends the context.
  handlers.add({"cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxRelease_v2"}, Call::free, keep_prober_out,
               [](Caller& caller, CUdevice device) {
                 unsigned flags = 0;
                 int is_active = 0;
                 real_driver.get_primary_context_state(device, &flags, &is_active);
                 if (is_active == 0) end_primary_context(caller, device);
               });
}

void add_stream(Caller& caller, CUstream stream, GreenContext green, unsigned flags, int priority) {
  StreamFacts facts{.site = caller.entry.site, .priority = priority};
  if ((flags & CU_STREAM_NON_BLOCKING) != 0) facts.kind = StreamKind::non_blocking;
  caller.process.streams.add(stream, Caller::context(), green, facts);
}

void add_streams(Handlers& handlers) {
  // Only the creation that grows the driver's pool can block by itself.
  handlers.add({"cuStreamCreate"}, Call::stream_pool_growth, nullptr,
               [](Caller& caller, const CUstream* stream, unsigned flags) {
                 add_stream(caller, *stream, nullptr, flags, 0);
               });
  handlers.add({"cuStreamCreateWithPriority"}, Call::stream_pool_growth, nullptr,
               [](Caller& caller, const CUstream* stream, unsigned flags, int priority) {
                 add_stream(caller, *stream, nullptr, flags, priority);
               });
  handlers.add({"cuGreenCtxStreamCreate"}, Call::stream_pool_growth, nullptr,
               [](Caller& caller, const CUstream* stream, GreenContext green, unsigned flags, int priority) {
                 add_stream(caller, *stream, green, flags, priority);
               });
  // Another thread may get the same handle before this call returns.
  handlers.add({"cuStreamDestroy", "cuStreamDestroy_v2"}, Call::destroy_stream,
               [](Caller& caller, CUstream stream) {
                 if (stream == nullptr || Streams::is_default(stream)) return;
                 caller.use_stream(stream);
                 if (caller.entry.stream == no_id) return;
                 caller.keep_prober_from(caller.entry.stream);
                 caller.process.streams.remove(caller.entry.stream);
               });
}

void add_events(Handlers& handlers) {
  handlers.add({"cuEventCreate"}, Call::information, nullptr,
               [](Caller& caller, const CUevent* event, unsigned flags) {
                 caller.process.events.add(*event, (flags & CU_EVENT_INTERPROCESS) != 0);
               });
  handlers.add({"cuEventDestroy", "cuEventDestroy_v2"}, Call::information,
               [](Caller& caller, CUevent event) { caller.process.events.remove(event); });
  handlers.add({"cuGreenCtxRecordEvent", "cuCtxRecordEvent"}, Call::allocate, nullptr,
               [](Caller& caller, Unread, CUevent event) { caller.process.events.share(event); });
}

// NOLINTBEGIN(modernize-avoid-c-style-cast): the check takes a template's argument for a cast.
// Device and host addresses are one space, so both are read as CUdeviceptr.
template <Memory Kind>
constexpr auto add_allocated = [](Caller& caller, const CUdeviceptr* start, std::size_t bytes) {
  caller.process.allocations.add(*start, bytes, Kind, caller.entry.domain);
};
template <Memory Kind>
constexpr auto add_range = [](Caller& caller, CUdeviceptr start, std::size_t bytes) {
  caller.process.allocations.add(start, bytes, Kind, caller.entry.domain);
};
// NOLINTEND(modernize-avoid-c-style-cast)

void add_memory(Handlers& handlers) {
  handlers.add({"cuMemAlloc_v2", "cuMemAllocManaged"}, Call::allocate, nullptr,
               add_allocated<Memory::device>);
  handlers.add({"cuMemAllocAsync", "cuMemAllocFromPoolAsync"}, Call::stream_ordered_memory, nullptr,
               add_allocated<Memory::device>);
  handlers.add({"cuMemHostAlloc", "cuMemAllocHost_v2"}, Call::allocate, nullptr,
               add_allocated<Memory::pinned>);
  handlers.add({"cuMemMap"}, Call::allocate, nullptr, add_range<Memory::device>);
  handlers.add({"cuMemHostRegister", "cuMemHostRegister_v2"}, Call::allocate, nullptr,
               add_range<Memory::pinned>);
  handlers.add(
      {"cuMemAllocPitch_v2"}, Call::allocate, nullptr,
      [](Caller& caller, const CUdeviceptr* start, const std::size_t* pitch, Unread, std::size_t height) {
        caller.process.allocations.add(*start, *pitch * height, Memory::device, caller.entry.domain);
      });
  handlers.add({"cuIpcOpenMemHandle", "cuIpcOpenMemHandle_v2", "cuMemPoolImportPointer"}, Call::allocate,
               nullptr, [](Caller& caller, const CUdeviceptr* address) {
                 CUdeviceptr start = 0;
                 std::size_t bytes = 0;
                 if (real_driver.get_address_range(&start, &bytes, *address) == CUDA_SUCCESS)
                   caller.process.allocations.add(start, bytes, Memory::device, caller.entry.domain);
               });

  const auto forget = [](Caller& caller, CUdeviceptr start) {
    if (start == 0) caller.entry.call = Call::information;
    // A free waits for the GPU that the memory is on, whichever is current.
    caller.entry.domain = caller.process.allocations.remove(start);
  };
  handlers.add({"cuMemFree_v2", "cuMemUnmap", "cuIpcCloseMemHandle"}, Call::free, forget);
  handlers.add({"cuMemFreeAsync"}, Call::stream_ordered_memory, forget);
  handlers.add({"cuMemFreeHost"}, Call::free_host, forget);
  handlers.add({"cuMemHostUnregister"}, Call::unregister, forget);
  handlers.add({"cuArrayDestroy"}, Call::free);
}

}  // namespace

void add_resource_handlers(Handlers& handlers) {
  add_contexts(handlers);
  add_streams(handlers);
  add_events(handlers);
  add_memory(handlers);
}

}  // namespace streamjam::inject
