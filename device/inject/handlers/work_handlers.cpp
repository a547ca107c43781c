// The calls that queue work other than copies and graphs, or wait for it.

#include <span>

#include "device/inject/gpu/host_functions.hpp"
#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

[[gnu::always_inline]] inline void launch_kernel(Caller& caller, CUfunction function,
                                                 const CUlaunchConfig& launch) {
  const auto blocks = std::uint64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ;
  Shape& shape = caller.entry.shape;
  shape.grid = static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, no_id));
  shape.block = launch.blockDimX * launch.blockDimY * launch.blockDimZ;
  shape.shared = launch.sharedMemBytes;
  caller.launch(launch.hStream, function);
}

/// Such an event may fire before its kernel ends, so it says nothing about the stream.
void note_events_of(Caller& caller, const CUlaunchConfig& launch) {
  // CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, from CUDA 12.3. Its value begins with the event too.
  constexpr unsigned completion_event = 12;
  for (const CUlaunchAttribute& attribute : std::span(launch.attrs, launch.numAttrs)) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
        static_cast<unsigned>(attribute.id) == completion_event)
      caller.process.events.share(attribute.value.programmaticEvent.event);
  }
}

/// In a capture it becomes a host node, which is followed once the graph is instantiated.
template <typename Function>
constexpr auto queue_host_function =
    [](Caller& caller, CUstream stream, Function& function, void*& argument) {
      caller.queue(stream, WorkKind::callback);
      if (caller.entry.is_work) follow_host_function(caller, function, argument);
    };

void add_launches(Handlers& handlers) {
  handlers.add({"cuLaunchKernel", "cuLaunchCooperativeKernel"}, Call::launch,
               [](Caller& caller, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                  unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared, CUstream stream) {
                 launch_kernel(caller, function,
                               {grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream});
               });
  handlers.add(
      {"cuLaunchKernelEx"}, Call::launch,
      [](Caller& caller, const CUlaunchConfig* launch, CUfunction function) {
        if (launch != nullptr) launch_kernel(caller, function, *launch);
      },
      [](Caller& caller, const CUlaunchConfig* launch) { note_events_of(caller, *launch); });
  handlers.add({"cuLaunchHostFunc", "cuLaunchHostFunc_v2"}, Call::host_function,
               queue_host_function<CUhostFn>);
  handlers.add({"cuStreamAddCallback"}, Call::host_function, queue_host_function<CUstreamCallback>);
}

template <WorkKind Kind>
constexpr auto queue_value = [](Caller& caller, CUstream stream, CUdeviceptr address) {
  caller.queue(stream, Kind);  // NOLINT(modernize-avoid-c-style-cast): it takes Kind for a cast.
  caller.entry.object = address;
};

void add_stream_values(Handlers& handlers) {
  handlers.add(
      {"cuStreamWaitValue32", "cuStreamWaitValue32_v2", "cuStreamWaitValue64", "cuStreamWaitValue64_v2"},
      Call::stream_value, queue_value<WorkKind::wait_value>);
  handlers.add(
      {"cuStreamWriteValue32", "cuStreamWriteValue32_v2", "cuStreamWriteValue64", "cuStreamWriteValue64_v2"},
      Call::stream_value, queue_value<WorkKind::write_value>);
  // A batch may hold a wait.
  handlers.add({"cuStreamBatchMemOp", "cuStreamBatchMemOp_v2"}, Call::stream_value,
               [](Caller& caller, CUstream stream) { caller.queue(stream, WorkKind::wait_value); });
  handlers.add({"cuWaitExternalSemaphoresAsync"}, Call::stream_value,
               [](Caller& caller, Unread, Unread, unsigned, CUstream stream) {
                 caller.queue(stream, WorkKind::wait_value);
               });
  handlers.add({"cuSignalExternalSemaphoresAsync"}, Call::stream_value,
               [](Caller& caller, Unread, Unread, unsigned, CUstream stream) {
                 caller.queue(stream, WorkKind::write_value);
               });
}

/// In a capture, an external record becomes a node of the graph.
void note_record(Caller& caller, CUevent event, bool is_external) {
  if (is_external && caller.capture() != 0) caller.process.events.share(event);
  caller.process.events.record(event, caller.entry.is_work ? caller.entry.stream : no_id,
                               caller.entry.returned, is_external ? 0 : caller.capture());
}

void add_event_work(Handlers& handlers) {
  const auto queue_record = [](Caller& caller, CUevent event, CUstream stream) {
    caller.queue(stream, WorkKind::record);
    caller.entry.object = caller.process.events.find(event).number;
  };
  handlers.add({"cuEventRecord"}, Call::record, queue_record,
               [](Caller& caller, CUevent event) { note_record(caller, event, false); });
  handlers.add({"cuEventRecordWithFlags"}, Call::record, queue_record,
               [](Caller& caller, CUevent event, Unread, unsigned flags) {
                 note_record(caller, event, flags == CU_EVENT_RECORD_EXTERNAL);
               });
  handlers.add(
      {"cuStreamWaitEvent"}, Call::wait_event,
      [](Caller& caller, CUstream stream, CUevent event, unsigned flags) {
        caller.queue(stream, WorkKind::wait_event);
        caller.wait_for(event);
        // This is how another stream joins a capture.
        if (caller.event.capture == 0 || flags != 0) return;
        caller.entry.is_work = false;
        caller.entry.call = Call::capture;
      },
      [](Caller& caller, Unread, Unread, unsigned flags) {
        if (caller.event.capture != 0 && flags == 0 && caller.stream() != nullptr)
          caller.stream()->capture = caller.event.capture;
      });
}

void add_syncs(Handlers& handlers) {
  const auto use_stream = [](Caller& caller, CUstream stream) { caller.use_stream(stream); };
  const auto finish_stream = [](Caller& caller) {
    if (caller.entry.stream != no_id) caller.process.streams.finish(caller.entry.stream, caller.began);
  };
  handlers.add({"cuStreamSynchronize"}, Call::stream_sync, use_stream, finish_stream);
  handlers.add({"cuStreamQuery"}, Call::query, use_stream, finish_stream);

  const auto use_event = [](Caller& caller, CUevent event) { caller.wait_for(event); };
  const auto finish_event = [](Caller& caller) {
    if (caller.event.stream != no_id && !caller.event.has_other_recorders)
      store_if_later(Streams::record(caller.event.stream).facts.finished_until, caller.event.recorded + 1);
  };
  handlers.add({"cuEventSynchronize"}, Call::event_sync, use_event, finish_event);
  handlers.add({"cuEventQuery"}, Call::query, use_event, finish_event);

  handlers.add({"cuCtxSynchronize"}, Call::device_sync, nullptr, [](Caller& caller) {
    caller.process.streams.finish_context(Caller::context(), caller.began);
  });
  // CUDA 13's takes a context, which may be null for the current one.
  handlers.add(
      {"cuCtxSynchronize_v2"}, Call::device_sync,
      [](Caller& caller, CUcontext context) {
        if (context != nullptr) caller.entry.domain = caller.process.streams.domain_of(context);
      },
      [](Caller& caller, CUcontext context) {
        caller.process.streams.finish_context(context != nullptr ? context : Caller::context(), caller.began);
      });
}

}  // namespace

void add_work_handlers(Handlers& handlers) {
  add_launches(handlers);
  add_stream_values(handlers);
  add_event_work(handlers);
  add_syncs(handlers);
}

}  // namespace streamjam::inject
