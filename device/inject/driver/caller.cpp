#include "device/inject/driver/caller.hpp"

#include "common/driver/call_table.hpp"

namespace streamjam::inject {
namespace {

/// Whether a recorded scenario has a use for it.
bool is_worth_keeping(const Entry& entry) {
  const CallRole role = row_of(entry.call).role;
  return entry.is_work || entry.is_poll || role == CallRole::frees_memory || role == CallRole::sets_limit ||
         role == CallRole::syncs;
}

}  // namespace

void Caller::enter(const Handler& handler, const CUpti_CallbackData& data) {
  if (depth_++ > 0) return;
  handler_ = &handler;
  data_ = &data;
  refresh_caches();
  entry = {.site = sites_.find(handler.name), .thread = thread_, .domain = domain_, .call = handler.call};
  entry.entered = began = stamp_now();
  if (handler.before != nullptr) handler.before(*this, data.functionParams);
  if (entry.is_work && may_hold_its_stream()) keep_prober_from(entry.stream);
  write_entry();
}

void Caller::leave(const Handler& handler, const CUpti_CallbackData& data) {
  if (depth_ == 0) return;
  if (--depth_ > 0) return;
  data_ = &data;
  const CUresult result = this->result();
  entry.returned = stamp_now();
  entry.is_poll = entry.call == Call::query && result == CUDA_ERROR_NOT_READY;
  if (result == CUDA_SUCCESS) {
    if (entry.is_work) note_work();
    if (handler.after != nullptr) handler.after(*this, data.functionParams);
  } else {
    if (undo) undo();
    if (Site* where = site(); where != nullptr && is_launch(handler.call)) {
      if (load(where->error) == 0) store(where->error, add_text(process.prober.name_of(result)));
      count(where->failures);
    }
  }
  undo = nullptr;
  overwrites_last_ = !is_worth_keeping(entry) || (result != CUDA_SUCCESS && !entry.is_poll);
  Entry& written = record_.calls.at(record_.calls.count - 1);
  written.is_poll = entry.is_poll;
  store(written.returned, entry.returned);
  if (kept_from_prober_) process.prober.let_in(*kept_from_prober_);
  kept_from_prober_.reset();
}

void Caller::refresh_caches() {
  const std::uint64_t epoch = process.streams.epoch();
  if (context() == cached_context_ && epoch == cached_epoch_) return;
  cached_context_ = context();
  cached_epoch_ = epoch;
  streams_.clear();
  const Id domain = context() == nullptr ? domain_ : process.streams.domain_of(context());
  if (std::exchange(domain_, domain) != domain) kernels_.clear();
}

void Caller::write_entry() {
  auto& calls = record_.calls;
  const Entry& last = calls.at(calls.count - 1);
  const bool polls_again = calls.count > 0 && last.is_poll && entry.call == Call::query &&
                           last.stream == entry.stream && last.record == entry.record;
  if (polls_again) entry.entered = last.entered;
  entry.is_poll = polls_again;
  const std::uint64_t count = calls.count + (polls_again || overwrites_last_ ? 0 : 1);
  publish(calls.at(count - 1), entry);
  store(calls.count, count);
}

void Caller::use_stream(CUstream handle) {
  if (handle == nullptr) handle = handler_->is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  const auto [known, is_new] = streams_.try_emplace(handle);
  if (is_new) known->second = process.streams.find(handle, context(), thread_);
  entry.stream = known->second;
  if (entry.stream != no_id) entry.domain = Streams::record(entry.stream).facts.domain;
}

void Caller::queue(CUstream handle, WorkKind kind) {
  use_stream(handle);
  entry.kind = kind;
  entry.is_work = stream() != nullptr && stream()->capture.load(std::memory_order_relaxed) == 0;
  if (!entry.is_work) entry.call = Call::capture;
}

void Caller::launch(CUstream handle, const void* function, Shape shape) {
  queue(handle, WorkKind::kernel);
  entry.shape = shape;
  KnownKernel& known = kernels_[function];
  if (known.kernel == no_id || known.name != data_->symbolName)
    known = {data_->symbolName, process.kernels.find(data_->symbolName, entry.domain)};
  entry.kernel = known.kernel;
  if (entry.kernel == no_id) return;
  const KernelRecord& kernel = gpu_trace().kernels.records[entry.kernel];
  if (site() != nullptr && load(site()->kernel) == 0) store(site()->kernel, load(kernel.name));
  if (load(kernel.returned) != 0) return;
  if (entry.is_work) {
    entry.call = process.kernels.is_loaded(function) ? Call::stack_growth : Call::function_load;
  } else {
    process.kernels.note_loaded(function);
  }
}

void Caller::wait_for(CUevent handle) {
  event = process.events.find(handle);
  entry.object = event.number;
  entry.record = event.recorded;
  if (event.stream != no_id && !entry.is_work) entry.domain = Streams::record(event.stream).facts.domain;
  const bool is_unrecorded = event.recorded == 0 && !event.has_other_recorders;
  if (is_unrecorded && entry.call != Call::query && site() != nullptr) count(site()->unrecorded_waits);
}

void Caller::keep_prober_from(Id stream) {
  process.prober.keep_out(stream);
  kept_from_prober_ = stream;
}

/// A call that blocks after taking its stream's lock keeps it: for a full queue, a copy, or a launch that
/// blocks. Host functions fill a queue far sooner than kernels do.
bool Caller::may_hold_its_stream() const {
  constexpr std::uint64_t below_any_launch_queue = 200;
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
  if (entry.kernel == no_id || entry.call == Call::launch) return;
  KernelRecord& kernel = gpu_trace().kernels.records[entry.kernel];
  store(kernel.stream, entry.stream);
  store(kernel.returned, entry.returned);
}

/// Counts, at the legacy call, each time that the legacy stream and a blocking one both have work.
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
  if (blamed < trace().sites.size()) count(trace().sites.records[blamed].legacy_uses);
}

Site* Caller::site() const {
  return entry.site == no_id ? nullptr : &trace().sites.records[entry.site];
}

}  // namespace streamjam::inject
