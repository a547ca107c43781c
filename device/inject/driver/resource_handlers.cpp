// The calls that make and destroy contexts, streams, events, memory and modules.

#include "device/inject/driver/handlers.hpp"

namespace streamjam::inject {
namespace {

void add_contexts(Handlers& handlers) {
  handlers.add(
      Call::information, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.streams.add_primary_context(*given.pctx, given.dev);
      },
      STREAMJAM_FUNCTION(cuDevicePrimaryCtxRetain));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.streams.add_green_context(*given.phCtx, given.dev);
      },
      STREAMJAM_FUNCTION(cuGreenCtxCreate));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.streams.add_context_of(given.hCtx, *given.pContext);
      },
      STREAMJAM_FUNCTION(cuCtxFromGreenCtx));
  handlers.add(
      Call::free, [](Caller& caller, const auto&) { caller.keep_prober_from(no_id); },
      [](Caller& caller, const auto& given) { caller.process.streams.remove_of(given.hCtx); },
      STREAMJAM_FUNCTION(cuGreenCtxDestroy));
  // CUPTI says which context goes, if any.
  for (const auto* name :
       {"cuCtxDestroy", "cuCtxDestroy_v2", "cuCtxDetach", "cuDevicePrimaryCtxRelease",
        "cuDevicePrimaryCtxRelease_v2", "cuDevicePrimaryCtxReset", "cuDevicePrimaryCtxReset_v2"})
    handlers[name] = {Call::free, [](Caller& caller, const void*) { caller.keep_prober_from(no_id); }};
  handlers["cuCtxSetLimit"] = {Call::set_limit};
}

template <typename Creation>
void add_stream(Caller& caller, const Creation& given) {
  StreamFacts facts{.site = caller.entry.site};
  CUgreenCtx green = nullptr;
  unsigned flags = 0;
  if constexpr (requires { given.Flags; }) {
    flags = given.Flags;
  } else {
    flags = given.flags;
    facts.priority = given.priority;
  }
  if constexpr (requires { given.greenCtx; }) green = given.greenCtx;
  if ((flags & CU_STREAM_NON_BLOCKING) != 0) facts.kind = StreamKind::non_blocking;
  caller.process.streams.add(*given.phStream, caller.context(), green, facts);
}

void add_streams(Handlers& handlers) {
  // Only the creation that grows the driver's pool can block by itself.
  handlers.add(
      Call::stream_pool_growth, nullptr, [](Caller& caller, const auto& given) { add_stream(caller, given); },
      STREAMJAM_FUNCTION(cuStreamCreate), STREAMJAM_FUNCTION(cuStreamCreateWithPriority),
      STREAMJAM_FUNCTION(cuGreenCtxStreamCreate));
  // Another thread may get the same handle before this call returns.
  handlers.add(
      Call::destroy_stream,
      [](Caller& caller, const auto& given) {
        if (given.hStream == nullptr || given.hStream == CU_STREAM_LEGACY ||
            given.hStream == CU_STREAM_PER_THREAD)
          return;
        caller.use_stream(given.hStream);
        if (caller.entry.stream == no_id) return;
        caller.keep_prober_from(caller.entry.stream);
        caller.process.streams.remove(caller.entry.stream);
      },
      nullptr, STREAMJAM_FUNCTION(cuStreamDestroy_v2));
  handlers["cuStreamDestroy"] = handlers["cuStreamDestroy_v2"];
}

void add_events(Handlers& handlers) {
  handlers.add(
      Call::information, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.events.add(*given.phEvent, (given.Flags & CU_EVENT_INTERPROCESS) != 0);
      },
      STREAMJAM_FUNCTION(cuEventCreate));
  handlers.add(
      Call::information,
      [](Caller& caller, const auto& given) { caller.process.events.remove(given.hEvent); }, nullptr,
      STREAMJAM_FUNCTION(cuEventDestroy_v2));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) { caller.process.events.share(given.hEvent); },
      STREAMJAM_FUNCTION(cuGreenCtxRecordEvent), STREAMJAM_FUNCTION(cuCtxRecordEvent));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) { caller.process.events.share(given.event); },
      STREAMJAM_FUNCTION(cuGraphAddEventRecordNode), STREAMJAM_FUNCTION(cuGraphEventRecordNodeSetEvent),
      STREAMJAM_FUNCTION(cuGraphExecEventRecordNodeSetEvent));
}

void add_memory(Handlers& handlers) {
  const auto on_device = [](Caller& caller, const auto& given) {
    caller.process.allocations.add(*given.dptr, given.bytesize, Memory::device);
  };
  handlers.add(Call::allocate, nullptr, on_device, STREAMJAM_FUNCTION(cuMemAlloc_v2),
               STREAMJAM_FUNCTION(cuMemAllocManaged));
  handlers.add(Call::stream_ordered_memory, nullptr, on_device, STREAMJAM_FUNCTION(cuMemAllocAsync),
               STREAMJAM_FUNCTION(cuMemAllocFromPoolAsync));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.allocations.add(*given.dptr, *given.pPitch * given.Height, Memory::device);
      },
      STREAMJAM_FUNCTION(cuMemAllocPitch_v2));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.allocations.add(given.ptr, given.size, Memory::device);
      },
      STREAMJAM_FUNCTION(cuMemMap));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.allocations.add(number_of(*given.pp), given.bytesize, Memory::pinned);
      },
      STREAMJAM_FUNCTION(cuMemHostAlloc), STREAMJAM_FUNCTION(cuMemAllocHost_v2));
  handlers.add(
      Call::allocate, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.allocations.add(number_of(given.p), given.bytesize, Memory::pinned);
      },
      STREAMJAM_FUNCTION(cuMemHostRegister_v2));

  const auto off_device = [](Caller& caller, const auto& given) {
    if (given.dptr == 0) caller.entry.call = Call::information;
    caller.process.allocations.remove(given.dptr);
  };
  const auto off_host = [](Caller& caller, const auto& given) {
    caller.process.allocations.remove(number_of(given.p));
  };
  handlers.add(Call::free, off_device, nullptr, STREAMJAM_FUNCTION(cuMemFree_v2));
  handlers.add(Call::stream_ordered_memory, off_device, nullptr, STREAMJAM_FUNCTION(cuMemFreeAsync));
  handlers.add(Call::free_host, off_host, nullptr, STREAMJAM_FUNCTION(cuMemFreeHost));
  handlers.add(Call::unregister, off_host, nullptr, STREAMJAM_FUNCTION(cuMemHostUnregister));
  handlers.add(
      Call::free, [](Caller& caller, const auto& given) { caller.process.allocations.remove(given.ptr); },
      nullptr, STREAMJAM_FUNCTION(cuMemUnmap));
}

void add_modules(Handlers& handlers) {
  handlers.add(
      Call::module_load, nullptr,
      [](Caller& caller, const auto& given) {
        caller.process.kernels.note_loaded(given.kernel);
        caller.process.kernels.note_loaded(*given.pFunc);
      },
      STREAMJAM_FUNCTION(cuKernelGetFunction));
  handlers.add(
      Call::module_load, nullptr,
      [](Caller& caller, const auto& given) { caller.process.kernels.note_loaded(*given.hfunc); },
      STREAMJAM_FUNCTION(cuModuleGetFunction));
  for (const auto* name : {"cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary",
                           "cuLibraryLoadData", "cuLibraryLoadFromFile", "cuLibraryGetModule",
                           "cuLibraryGetKernel", "cuLibraryGetGlobal", "cuFuncLoad"})
    handlers[name] = {Call::module_load};
  for (const auto* name : {"cuModuleUnload", "cuLibraryUnload", "cuArrayDestroy", "cuIpcCloseMemHandle"})
    handlers[name] = {Call::free};
}

}  // namespace

void add_resource_handlers(Handlers& handlers) {
  add_contexts(handlers);
  add_streams(handlers);
  add_events(handlers);
  add_memory(handlers);
  add_modules(handlers);
}

}  // namespace streamjam::inject
