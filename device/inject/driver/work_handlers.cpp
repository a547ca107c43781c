// The calls that queue work other than copies, or wait for it.

#include "device/inject/driver/handlers.hpp"
#include "device/inject/driver/host_functions.hpp"

namespace streamjam::inject {
namespace {

template <typename Launch>
Shape shape_of(const Launch& launch) {
  const auto blocks = std::uint64_t{launch.gridDimX} * launch.gridDimY * launch.gridDimZ;
  return {static_cast<std::uint32_t>(std::min<std::uint64_t>(blocks, no_id)),
          launch.blockDimX * launch.blockDimY * launch.blockDimZ, launch.sharedMemBytes};
}

void add_launches(Handlers& handlers) {
  handlers.add(
      Call::launch,
      [](Caller& caller, const auto& given) { caller.launch(given.hStream, given.f, shape_of(given)); },
      nullptr, STREAMJAM_FUNCTION(cuLaunchKernel), STREAMJAM_FUNCTION(cuLaunchCooperativeKernel));
  handlers.add(
      Call::launch,
      [](Caller& caller, const auto& given) {
        if (given.config != nullptr) caller.launch(given.config->hStream, given.f, shape_of(*given.config));
      },
      nullptr, STREAMJAM_FUNCTION(cuLaunchKernelEx));
  handlers.add(
      Call::graph_launch,
      [](Caller& caller, const auto& given) { caller.queue(given.hStream, WorkKind::kernel); }, nullptr,
      STREAMJAM_FUNCTION(cuGraphLaunch));
  handlers.add(
      Call::host_function,
      [](Caller& caller, const auto& given) {
        caller.queue(given.hStream, WorkKind::callback);
        if (caller.entry.is_work) follow_host_function(caller, given);
      },
      nullptr, STREAMJAM_FUNCTION(cuLaunchHostFunc), STREAMJAM_FUNCTION(cuStreamAddCallback));
}

template <WorkKind Kind>
constexpr auto queue_value = [](Caller& caller, const auto& given) {
  caller.queue(stream_in(given), Kind);  // NOLINT(modernize-avoid-c-style-cast): it takes Kind for a cast.
  if constexpr (requires { given.addr; }) caller.entry.object = given.addr;
};

void add_stream_values(Handlers& handlers) {
  // A batch may hold a wait.
  handlers.add(Call::stream_value, queue_value<WorkKind::wait_value>, nullptr,
               STREAMJAM_FUNCTION(cuStreamWaitValue32), STREAMJAM_FUNCTION(cuStreamWaitValue32_v2),
               STREAMJAM_FUNCTION(cuStreamWaitValue64), STREAMJAM_FUNCTION(cuStreamWaitValue64_v2),
               STREAMJAM_FUNCTION(cuStreamBatchMemOp), STREAMJAM_FUNCTION(cuStreamBatchMemOp_v2),
               STREAMJAM_FUNCTION(cuWaitExternalSemaphoresAsync));
  handlers.add(Call::stream_value, queue_value<WorkKind::write_value>, nullptr,
               STREAMJAM_FUNCTION(cuStreamWriteValue32), STREAMJAM_FUNCTION(cuStreamWriteValue32_v2),
               STREAMJAM_FUNCTION(cuStreamWriteValue64), STREAMJAM_FUNCTION(cuStreamWriteValue64_v2),
               STREAMJAM_FUNCTION(cuSignalExternalSemaphoresAsync));
}

/// In a capture, such a record becomes a node of the graph.
bool is_external(const auto& record) {
  if constexpr (requires { record.flags; }) return record.flags == CU_EVENT_RECORD_EXTERNAL;
  return false;
}

void add_event_work(Handlers& handlers) {
  handlers.add(
      Call::record,
      [](Caller& caller, const auto& given) {
        caller.queue(given.hStream, WorkKind::record);
        caller.entry.object = caller.process.events.find(given.hEvent).number;
      },
      [](Caller& caller, const auto& given) {
        const std::uint64_t capture = caller.stream() != nullptr ? caller.stream()->capture.load() : 0;
        if (is_external(given) && capture != 0) caller.process.events.share(given.hEvent);
        caller.process.events.record(given.hEvent, caller.entry.is_work ? caller.entry.stream : no_id,
                                     caller.entry.returned, is_external(given) ? 0 : capture);
      },
      STREAMJAM_FUNCTION(cuEventRecord), STREAMJAM_FUNCTION(cuEventRecordWithFlags));
  handlers.add(
      Call::wait_event,
      [](Caller& caller, const auto& given) {
        caller.queue(given.hStream, WorkKind::wait_event);
        caller.wait_for(given.hEvent);
        // This is how another stream joins a capture.
        if (caller.event.capture == 0 || given.Flags != 0) return;
        caller.entry.is_work = false;
        caller.entry.call = Call::capture;
      },
      [](Caller& caller, const auto& given) {
        if (caller.event.capture != 0 && given.Flags == 0 && caller.stream() != nullptr)
          caller.stream()->capture = caller.event.capture;
      },
      STREAMJAM_FUNCTION(cuStreamWaitEvent));
}

void add_syncs(Handlers& handlers) {
  const auto use_stream = [](Caller& caller, const auto& given) { caller.use_stream(given.hStream); };
  const auto finish_stream = [](Caller& caller, const auto&) {
    if (caller.entry.stream != no_id) caller.process.streams.finish(caller.entry.stream, caller.began);
  };
  handlers.add(Call::stream_sync, use_stream, finish_stream, STREAMJAM_FUNCTION(cuStreamSynchronize));
  handlers.add(Call::query, use_stream, finish_stream, STREAMJAM_FUNCTION(cuStreamQuery));

  const auto use_event = [](Caller& caller, const auto& given) { caller.wait_for(given.hEvent); };
  const auto finish_event = [](Caller& caller, const auto&) {
    if (caller.event.stream != no_id && !caller.event.has_other_recorders)
      store_if_later(Streams::record(caller.event.stream).facts.finished_until, caller.event.recorded + 1);
  };
  handlers.add(Call::event_sync, use_event, finish_event, STREAMJAM_FUNCTION(cuEventSynchronize));
  handlers.add(Call::query, use_event, finish_event, STREAMJAM_FUNCTION(cuEventQuery));

  const auto finish_current = [](Caller& caller, const void*) {
    caller.process.streams.finish_context(caller.context(), caller.began);
  };
  handlers["cuCtxSynchronize"] = {Call::device_sync, nullptr, finish_current};
  // CUDA 13's takes a context, which may be null for the current one.
  const auto finish_named = [](Caller& caller, const void* given) {
    auto* const named = *static_cast<const CUcontext*>(given);
    caller.process.streams.finish_context(named != nullptr ? named : caller.context(), caller.began);
  };
  handlers["cuCtxSynchronize_v2"] = {Call::device_sync, nullptr, finish_named};
}

void add_captures(Handlers& handlers) {
  handlers.add(
      Call::capture,
      [](Caller& caller, const auto& given) {
        caller.use_stream(given.hStream);
        caller.process.prober.keep_out(no_id);
        caller.undo = [&prober = caller.process.prober] { prober.let_in(no_id); };
      },
      [](Caller& caller, const auto&) {
        if (caller.stream() != nullptr) caller.stream()->capture = ++caller.process.captures;
      },
      STREAMJAM_FUNCTION(cuStreamBeginCapture), STREAMJAM_FUNCTION(cuStreamBeginCapture_v2),
      STREAMJAM_FUNCTION(cuStreamBeginCaptureToGraph));

  // A capture that was spoilt ends with an error, but one that is ended from the wrong place stays open.
  static constexpr auto end_capture = [](Caller& caller, const auto&) {
    const std::uint64_t capture = caller.stream() != nullptr ? caller.stream()->capture.load() : 0;
    if (capture == 0) return;
    for (Id stream = 0; stream < gpu_trace().streams.size(); ++stream) {
      auto expected = capture;
      caller.process.streams.live(stream).capture.compare_exchange_strong(expected, 0);
    }
    caller.process.prober.let_in(no_id);
  };
  handlers.add(
      Call::capture,
      [](Caller& caller, const auto& given) {
        caller.use_stream(given.hStream);
        caller.undo = [&caller] {
          if (caller.result() == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
              caller.result() == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
            end_capture(caller, nullptr);
        };
      },
      end_capture, STREAMJAM_FUNCTION(cuStreamEndCapture));
}

}  // namespace

void add_work_handlers(Handlers& handlers) {
  add_launches(handlers);
  add_stream_values(handlers);
  add_event_work(handlers);
  add_syncs(handlers);
  add_captures(handlers);
}

}  // namespace streamjam::inject
