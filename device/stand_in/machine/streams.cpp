#include "device/stand_in/machine/streams.hpp"

#include <pthread.h>

#include <mutex>

#include "device/stand_in/machine/captures.hpp"
#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

/// A plain pointer, because the main thread may call CUDA after its thread_local objects are gone.
constinit thread_local Thread* thread_record = nullptr;

void end_thread(void* record) {
  const std::unique_ptr<Thread> thread(static_cast<Thread*>(record));
  thread_record = nullptr;
  if (thread->own_streams.empty() || !Machine::is_running()) return;
  const std::scoped_lock lock(machine().lock);
  for (const auto& stream : thread->own_streams) {
    machine().perform(*stream->context, std::make_shared<Work>(OpKind::destroy_stream, Call::information));
    retire(*stream);
  }
}

std::shared_ptr<Stream> own_stream_in(Context& context) {
  auto& streams = this_thread().own_streams;
  const auto found = std::ranges::find(streams, &context, [](const auto& stream) { return stream->context; });
  if (found != streams.end()) return *found;
  machine().perform(context, std::make_shared<Work>(OpKind::create_stream, Call::information));
  return streams.emplace_back(make_stream(context, StreamKind::per_thread, 0));
}

void check_fault(const Context& context) {
  require(context.fault == CUDA_SUCCESS, context.fault);
}

void perform_loads(Context& context, const std::shared_ptr<Work>& call) {
  if (call->kernel.set_ups.empty()) return;
  machine().perform(context, call);
  if (context.rules().of(Call::function_load).device_wait == DeviceWait::fence) context.fence();
}

/// A stream memory operation or a host function that follows a copy goes into that copy's hardware queue.
void choose_queue(Work& work, Stream& stream) {
  if (work.kind == OpKind::copy) {
    stream.latest_copy = work.work.transfer;
  } else if (row_of(work.work.kind).inherits_queue && stream.latest_copy) {
    work.work.follows_copy = true;
    work.work.transfer = *stream.latest_copy;
  } else if (row_of(work.work.kind).slot != QueueSlot::none) {
    stream.latest_copy.reset();
  }
}

/// A launch of a graph records its events anew, and waits for the latest records of others.
std::shared_ptr<const GraphSteps> with_moments(std::shared_ptr<const GraphSteps> steps) {
  const auto has_event = [](const GraphStep& step) {
    return std::holds_alternative<Record>(step.action) || std::holds_alternative<AwaitRecord>(step.action);
  };
  if (std::ranges::none_of(*steps, has_event)) return steps;
  auto own = std::make_shared<GraphSteps>(*steps);
  for (GraphStep& step : *own) {
    if (auto* wait = std::get_if<AwaitRecord>(&step.action)) wait->moment = wait->event->moment;
    if (auto* record = std::get_if<Record>(&step.action)) {
      record->moment = std::make_shared<Moment>();
      *record->event = {record->event->context, record->event->flags, record->moment};
    }
  }
  return own;
}

}  // namespace

Thread& this_thread() {
  if (thread_record != nullptr) return *thread_record;
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, end_thread);
    return made;
  }();
  thread_record = std::make_unique<Thread>().release();
  pthread_setspecific(key, thread_record);
  return *thread_record;
}

Context& current_context() {
  const auto& contexts = this_thread().contexts;
  if (contexts.empty()) throw Refusal(CUDA_ERROR_INVALID_CONTEXT);
  require(machine().legacy_streams.contains(contexts.back()), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return *contexts.back();
}

Context& working_context() {
  Context& context = current_context();
  check_fault(context);
  return context;
}

std::shared_ptr<Stream> make_stream(Context& context, StreamKind kind, int priority) {
  const Index place = kind == StreamKind::legacy ? Plan::legacy_stream : context.add_stream(kind, priority);
  return std::make_shared<Stream>(Stream{&context, place, kind, priority, ++machine().ids});
}

void retire(Stream& stream) {
  stream.context->retire_stream(stream.place);
}

std::shared_ptr<Stream> stream_at(CUstream handle) {
  if (handle == CU_STREAM_LEGACY) return machine().legacy_streams.at(&working_context());
  if (handle == CU_STREAM_PER_THREAD) return own_stream_in(working_context());
  auto stream = machine().streams.at(handle);
  check_fault(*stream->context);
  return stream;
}

void enqueue(Stream& stream, Action action, bool is_blocking) {
  Context& context = *stream.context;
  check_legacy_use(stream);
  const auto* launch = std::get_if<Launch>(&action);
  if (stream.capture) {
    if (is_blocking) spoil(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    if (launch != nullptr) load(context, *launch->kernel);
    capture(stream, {type_of(action), std::move(action)});
    return;
  }
  const Kernel* kernel = launch != nullptr ? launch->kernel.get() : nullptr;
  const auto work = std::make_shared<Work>(std::move(action));
  work->stream = stream.place;
  if (kernel != nullptr) {
    context.need(*work, *kernel);
    context.need_memory_for(*work, *kernel);
  }
  if (is_blocking) {
    work->work.transfer.async = false;
    work->call = stream.kind == StreamKind::legacy ? Call::legacy_copy : Call::copy;
  }
  choose_queue(*work, stream);
  machine().perform(context, work);
  const bool has_waited = is_blocking || context.rules().blocks_after_launch(work->call) ||
                          (work->kind == OpKind::copy && context.rules().call_waits_for(work->work.transfer));
  if (has_waited) check_fault(context);
}

void record(const std::shared_ptr<Event>& event, Stream& stream, bool is_external) {
  require(event->context == stream.context, CUDA_ERROR_INVALID_HANDLE);
  require(!is_external || stream.capture, CUDA_ERROR_ILLEGAL_STATE);
  if (is_external) {
    enqueue(stream, Record{.event = event});
  } else if (stream.capture) {
    require(!stream.capture->is_spoiled, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    *event = {event->context, event->flags, nullptr, stream.capture, stream.tails};
  } else {
    auto moment = std::make_shared<Moment>();
    enqueue(stream, Record{moment});
    *event = {event->context, event->flags, std::move(moment)};
  }
}

void await(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Event>& event, bool is_external) {
  require(!is_external || stream->capture, CUDA_ERROR_ILLEGAL_STATE);
  if (is_external) {
    enqueue(*stream, AwaitRecord{.event = event});
  } else if (event->capture) {
    join_capture(stream, *event);
  } else if (!stream->capture) {
    enqueue(*stream, AwaitRecord{event->moment});
  } else if (event->moment) {
    spoil(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  }
}

void launch_graph(ExecutableGraph& executable, Stream& stream) {
  if (stream.capture) spoil(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  check_legacy_use(stream);
  const auto run = std::make_shared<GraphRun>(with_moments(executable.steps));
  run->priority = stream.priority;
  run->previous = executable.latest.lock();
  enqueue(stream, run);
  executable.latest = run;
}

void make_call(Context& context, OpKind kind, Call call, const Stream* stream) {
  if (stream != nullptr) {
    check_legacy_use(*stream);
    if (stream->capture) spoil(*stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  check_captures_allow(context, call);
  const auto work = std::make_shared<Work>(kind, call);
  if (stream != nullptr) work->stream = stream->place;
  machine().perform(context, work);
  check_fault(context);
}

void load(Context& context, const Kernel& kernel) {
  const auto call = std::make_shared<Work>(OpKind::mem_info, Call::information);
  context.need(*call, kernel);
  perform_loads(context, call);
}

void load(Context& context, const Module& module) {
  const auto call = std::make_shared<Work>(OpKind::mem_info, Call::information);
  context.need(*call, module);
  perform_loads(context, call);
}

}  // namespace streamjam::stand_in
