#include "device/inject/gpu/caller.hpp"

#include "common/driver/call_table.hpp"
#include "device/inject/gpu/held_work.hpp"
#include "device/inject/gpu/publish.hpp"
#include "device/inject/gpu/refusals.hpp"
#include "device/inject/history/dependencies.hpp"

namespace streamjam::inject {
namespace {

constexpr std::uint64_t below_any_launch_queue = 200;

/// A stream's ring is too large to stay in the cache. What the end of this call and the start of the next
/// will need of it can arrive while the driver works.
void prefetch_work(const StreamRecord& stream) {
  const std::uint64_t count = load(stream.work.count);
  __builtin_prefetch(&stream.work.at(count).entered, 1);
  __builtin_prefetch(&stream.work.at(count).is_poll, 1);
  __builtin_prefetch(&stream.work.at(count + 1 - below_any_launch_queue).returned);
}

/// Whether a recorded scenario has a use for it.
bool is_worth_keeping(const Entry& entry) {
  const CallRole role = row_of(entry.call).role;
  return entry.is_work || entry.is_poll || role == CallRole::frees_memory || role == CallRole::sets_limit ||
         role == CallRole::syncs;
}

}  // namespace

[[gnu::hot, gnu::flatten]] void Caller::enter(const DriverFunction& function, Arguments arguments) {
  function_ = &function;
  entry = {.site = site_here(function.name.c_str()),
           .thread = thread_,
           .domain = no_id,
           .call = function.handler.call};
  if (history_detail != HistoryDetail::none) [[unlikely]] {
    prepare_to_hold_work();
    step_ = begin_step_at(entry.site);
  }
  entry.entered = began = clock_.now();
  if (function.handler.before != nullptr) function.handler.before(*this, arguments);
  if (entry.domain == no_id) entry.domain = current_domain();
  if (entry.is_work && may_hold_its_stream()) keep_prober_from(entry.stream);
  if (entry.is_work) prefetch_work(Streams::record(entry.stream));
  if (entry.call != Call::launch || holds_anything(*this_thread.record)) note_dependency_of_call();
  write_entry();
}

[[gnu::hot, gnu::flatten]] void Caller::leave(CUresult returned, Arguments arguments) {
  result = returned;
  entry.returned = clock_.now();
  entry.is_poll = entry.call == Call::query && (result == CUDA_ERROR_NOT_READY || is_gpu_error(result));
  if (result == CUDA_SUCCESS) {
    if (entry.is_work) note_work();
    if (function_->handler.after != nullptr) function_->handler.after(*this, arguments);
  } else if (result != CUDA_ERROR_NOT_READY) {
    note_refusal(*this);
  }
  if (at_return) std::exchange(at_return, nullptr)();
  overwrites_last_ = !is_worth_keeping(entry) || (result != CUDA_SUCCESS && !entry.is_poll);
  Entry& written = calls_.at(calls_.count - 1);
  written.is_poll = entry.is_poll;
  store(written.returned, entry.returned);
  if (kept_from_prober_) process.prober.let_in(*kept_from_prober_);
  kept_from_prober_.reset();
  if (history_detail != HistoryDetail::none) [[unlikely]] {
    end_step(step_, {.kind = EventKind::call, .has_failed = result != CUDA_SUCCESS, .call = entry});
  }
}

[[gnu::noinline]] void Caller::note_dependency_of_call() {
  const CallRole role = row_of(entry.call).role;
  // With no lock held, a call matters only if it keeps one of the driver's while it waits for the GPU.
  if (holds_anything(*this_thread.record) || role == CallRole::frees_memory || role == CallRole::sets_limit) {
    note_dependency(function_->name.c_str(), entry.site,
                    {.site = entry.site,
                     .stream = entry.call == Call::event_sync ? event.stream : entry.stream,
                     .domain = entry.domain,
                     .kind = DependencyKind::call,
                     .call = entry.call});
  }
  if (entry.call == Call::host_function) this_history.has_unsynced_callback = true;
  if (role == CallRole::syncs || role == CallRole::polls) this_history.has_unsynced_callback = false;
}

bool Caller::has_asked_about(const void* kernel, const Handler& handler) {
  // A question whose answer a handler reads is counted apart from the others.
  auto& known = (handler.after != nullptr ? looked_up_ : asked_about_).place_of(kernel);
  const KnownKernel now{.epoch = process.kernels.epoch(), .domain = current_domain()};
  const auto before = std::exchange(known, {kernel, now});
  return before.handle == kernel && before.value.epoch == now.epoch && before.value.domain == now.domain;
}

CUcontext Caller::context() {
  CUcontext current = nullptr;
  real_driver.get_context(&current);
  return current;
}

[[gnu::noinline]] Id Caller::current_domain() {
  auto* const current = context();
  const std::uint64_t epoch = process.streams.epoch();
  if (current != nullptr && (current != last_context_ || epoch != last_context_epoch_)) {
    last_domain_ = process.streams.domain_of(current);
    last_context_ = current;
    last_context_epoch_ = epoch;
  }
  return last_domain_;
}

void Caller::write_entry() {
  const Entry& last = calls_.at(calls_.count - 1);
  const bool polls_again = entry.call == Call::query && calls_.count > 0 && last.is_poll &&
                           last.stream == entry.stream && last.record == entry.record;
  if (polls_again) entry.entered = last.entered;
  entry.is_poll = polls_again;
  const std::uint64_t count = calls_.count + (polls_again || overwrites_last_ ? 0 : 1);
  publish(calls_.at(count - 1), entry);
  store(calls_.count, count);
  overwrites_last_ = true;
}

void Caller::use_stream(CUstream handle) {
  if (handle == nullptr) handle = function_->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  auto* const within = Streams::is_default(handle) ? context() : nullptr;
  const std::uint64_t epoch = process.streams.epoch();
  auto& known = streams_.place_of(handle);
  if (known.handle != handle || known.value.context != within || known.value.epoch != epoch)
    known = {handle, {within, epoch, process.streams.find(handle, within, thread_)}};
  entry.stream = known.value.stream;
  entry.domain = entry.stream != no_id ? Streams::record(entry.stream).facts.domain : current_domain();
}

void Caller::queue(CUstream handle, WorkKind kind) {
  use_stream(handle);
  entry.kind = kind;
  entry.is_work = stream() != nullptr && stream()->capture.load(std::memory_order_relaxed) == 0;
  if (!entry.is_work) entry.call = Call::capture;
  if (step_.hold_on_what_it_starts != nullptr && entry.is_work) [[unlikely]] {
    hold_work(*step_.hold_on_what_it_starts,
              handle == nullptr && function_->is_per_thread ? CU_STREAM_PER_THREAD : handle);
  }
}

[[gnu::hot, gnu::flatten]] void Caller::launch(CUstream handle, const void* function) {
  queue(handle, WorkKind::kernel);
  auto& known = kernels_.place_of(function);
  const KnownKernel& kernel = known.value;
  if (known.handle == function && kernel.domain == entry.domain && kernel.epoch == process.kernels.epoch() &&
      kernel.site == entry.site && entry.site != no_id) [[likely]] {
    entry.kernel = kernel.kernel;
  } else if (function != nullptr) {
    look_up_kernel(function, known);
  }
  just_loaded_ = nullptr;
}

[[gnu::noinline]] void Caller::look_up_kernel(const void* function, RecentKernels::Place& known) {
  const std::uint64_t epoch = process.kernels.epoch();
  if (known.handle != function || known.value.domain != entry.domain || known.value.epoch != epoch) {
    // The driver may be asked for the name, and the call must show if that blocks.
    write_entry();
    known = {function, {epoch, entry.domain, process.kernels.find_by_handle(function, entry.domain)}};
  }
  name_kernel(known.value.kernel);
  if (entry.kernel == no_id || load(gpu_trace().kernels.records[entry.kernel].returned) != 0) {
    known.value.site = entry.site;
  } else if (entry.is_work) {
    // CUDA 12's runtime loads a kernel with a call of its own, just before the first launch.
    const bool was_loaded = process.kernels.is_loaded(function) && just_loaded_ != function;
    entry.call = was_loaded ? Call::stack_growth : Call::function_load;
  } else {
    process.kernels.note_loaded(function);
  }
}

void Caller::begin_load(const char* name) {
  entry.domain = current_domain();
  if (name != nullptr) name_kernel(process.kernels.find(name, entry.domain));
}

void Caller::end_load(const void* function) {
  process.kernels.note_loaded(function);
  just_loaded_ = Streams::has_any_pending(entry.domain) ? function : nullptr;
}

void Caller::name_kernel(Id kernel) {
  entry.kernel = kernel;
  if (kernel == no_id || entry.site == no_id) return;
  Text& first = trace().sites.records[entry.site].kernel;
  if (load(first) == 0) store(first, load(gpu_trace().kernels.records[kernel].name));
}

void Caller::wait_for(CUevent handle) {
  event = process.events.find(handle);
  entry.object = event.number;
  entry.record = event.recorded;
  if (event.stream != no_id && !entry.is_work) entry.domain = Streams::record(event.stream).facts.domain;
  const bool is_unrecorded = event.recorded == 0 && !event.has_other_recorders;
  if (is_unrecorded && entry.call != Call::query) note_incident({IncidentKind::unrecorded_event, entry.site});
}

[[gnu::noinline]] void Caller::keep_prober_from(Id stream) {
  process.prober.keep_out(stream);
  kept_from_prober_ = stream;
}

/// A call that blocks after taking its stream's lock keeps it: for a full queue, a copy, or a launch that
/// blocks. Host functions fill a queue far sooner than kernels do.
bool Caller::may_hold_its_stream() const {
  return entry.kind == WorkKind::copy || process.launches_block ||
         stream()->last_callback > load(Streams::record(entry.stream).facts.callback_finished) ||
         Streams::has_pending(entry.stream, below_any_launch_queue);
}

void Caller::note_work() {
  note_legacy_use(*stream());
  if (entry.call == Call::copy) {
    process.streams.finish(entry.stream, began);
    return;
  }
  auto& work = Streams::record(entry.stream).work;
  publish(work.at(std::atomic_ref(work.count).fetch_add(1)), entry);
  if (entry.kernel != no_id) store(calls_.launches, calls_.launches + 1);
  if (entry.kernel == no_id || entry.call == Call::launch) return;
  KernelRecord& kernel = gpu_trace().kernels.records[entry.kernel];
  store(kernel.stream, entry.stream);
  store(kernel.returned, entry.returned);
}

/// Notes, at the legacy call, each time that the legacy stream and a blocking one both have work.
void Caller::note_legacy_use(LiveStream& live) {
  Streams& streams = process.streams;
  Id blamed = no_id;
  if (live.legacy != no_id) {
    auto& flag = streams.live(live.legacy).has_neighbours_work;
    if (flag.load(std::memory_order_relaxed) || flag.exchange(true) || !Streams::has_pending(live.legacy))
      return;
    const auto& work = Streams::record(live.legacy).work;
    blamed = load(work.at(load(work.count) - 1).site);
  } else if (live.has_neighbours_work.load(std::memory_order_relaxed) &&
             live.has_neighbours_work.exchange(false)) {
    for (Id other = 0; other < gpu_trace().streams.size(); ++other) {
      if (streams.live(other).legacy == entry.stream && Streams::has_pending(other)) blamed = entry.site;
    }
  }
  if (blamed < trace().sites.size()) note_incident({IncidentKind::legacy_stream, blamed});
}

}  // namespace streamjam::inject
