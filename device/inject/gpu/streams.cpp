#include "device/inject/gpu/streams.hpp"

namespace streamjam::inject {

void Streams::add_primary_context(CUcontext context, CUdevice device) {
  const std::scoped_lock lock(mutex_);
  contexts_[context] = {static_cast<Id>(device), device};
  ++epoch_;
}

void Streams::add_green_context(GreenContext green, CUdevice device) {
  const std::scoped_lock lock(mutex_);
  green_domains_[green] = static_cast<Id>(device);
}

void Streams::add_context_of(GreenContext green, CUcontext context) {
  const std::scoped_lock lock(mutex_);
  contexts_[context] = {green_domains_[green], static_cast<CUdevice>(green_domains_[green]), green};
}

Streams::Context& Streams::context_of(CUcontext context) {
  const auto [found, is_new] = contexts_.try_emplace(context, Context{next_domain_});
  if (is_new) {
    ++next_domain_;
    real_driver.get_device(&found->second.device);
  }
  return found->second;
}

Id Streams::domain_of(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  return context_of(context).domain;
}

void Streams::add(CUstream handle, CUcontext context, GreenContext green, StreamFacts facts) {
  const std::scoped_lock lock(mutex_);
  facts.number = next_number_++;
  ++epoch_;
  add_locked({handle, nullptr, no_id}, green != nullptr ? nullptr : context, green, facts);
}

[[gnu::noinline]] Id Streams::find(CUstream handle, CUcontext context, Id thread) {
  const std::scoped_lock lock(mutex_);
  return find_locked(
      {handle, is_default(handle) ? context : nullptr, handle == CU_STREAM_PER_THREAD ? thread : no_id});
}

Id Streams::find_locked(const Key& key) {
  if (const auto found = streams_.find(key); found != streams_.end()) return found->second;
  const auto [handle, context, thread] = key;
  if (!is_default(handle) || (context == nullptr && real_driver.get_context.address != nullptr)) return no_id;
  return add_locked(
      key, context, nullptr,
      {.thread = thread, .kind = thread == no_id ? StreamKind::legacy : StreamKind::per_thread});
}

Id Streams::add_locked(const Key& key, CUcontext context, GreenContext green, StreamFacts facts) {
  if (green == nullptr) green = context_of(context).green;
  facts.domain = green != nullptr ? green_domains_[green] : context_of(context).domain;
  facts.device = green != nullptr ? static_cast<CUdevice>(facts.domain) : context_of(context).device;
  facts.is_green = green != nullptr;
  if (facts.is_green) facts.kind = StreamKind::non_blocking;
  const bool follows_legacy = facts.kind == StreamKind::blocking || facts.kind == StreamKind::per_thread;
  const Id legacy = follows_legacy ? find_locked({CU_STREAM_LEGACY, context, no_id}) : no_id;

  const Id stream = free_slot();
  if (stream == no_id) {
    report_problem("it has more than 1,024 streams at once, and the others are not followed");
    return stream;
  }
  facts.finished_until = stamp_now();
  store(record(stream).work.count, 0);
  record(stream).facts = facts;
  LiveStream& slot = live_[stream];
  slot.handle = std::get<CUstream>(key);
  slot.context = context;
  slot.green = green;
  slot.legacy = legacy;
  slot.capture = 0;
  slot.last_callback = 0;
  slot.is_alive = true;
  return streams_[key] = stream;
}

/// A destroyed stream's work may still be pending, so its slot is taken last of all.
Id Streams::free_slot() {
  if (const Id fresh = gpu_trace().streams.add(); fresh != no_id) return fresh;
  const auto rank = [](Id stream) {
    return std::pair{has_pending(stream), record(stream).facts.finished_until};
  };
  Id best = no_id;
  for (Id stream = 0; stream < live_.size(); ++stream) {
    if (!live_[stream].is_alive && (best == no_id || rank(stream) < rank(best))) best = stream;
  }
  return best;
}

template <typename Predicate>
void Streams::remove_if(Predicate is_gone) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(streams_, [&](const auto& entry) {
    if (!is_gone(entry.second)) return false;
    live_[entry.second].is_alive = false;
    return true;
  });
  ++epoch_;
}

void Streams::remove(Id stream) {
  remove_if([&](Id other) { return other == stream; });
}

void Streams::remove_of_thread(Id thread) {
  remove_if([&](Id stream) { return record(stream).facts.thread == thread; });
}

template <typename Predicate>
void Streams::end_with_work(Predicate is_gone) {
  remove_if(is_gone);
  for (Id stream = 0; stream < gpu_trace().streams.size(); ++stream) {
    if (is_gone(stream)) store_if_later(record(stream).facts.finished_until, stamp_now());
  }
}

void Streams::remove_of(CUcontext context) {
  std::unique_lock lock(mutex_);
  contexts_.erase(context);
  lock.unlock();
  end_with_work([&](Id stream) { return live_[stream].context == context; });
}

void Streams::remove_of_primary_context(CUdevice device) {
  end_with_work([&](Id stream) { return std::cmp_equal(record(stream).facts.domain, device); });
}

void Streams::remove_of(GreenContext green) {
  remove_if([&](Id stream) { return live_[stream].green == green; });
  const std::scoped_lock lock(mutex_);
  std::erase_if(contexts_, [&](const auto& entry) { return entry.second.green == green; });
}

bool Streams::has_pending(Id stream, std::uint64_t depth) {
  const StreamRecord& of_stream = record(stream);
  const std::uint64_t count = load(of_stream.work.count);
  return count >= depth &&
         load(of_stream.work.at(count - depth).returned) >= load(of_stream.facts.finished_until);
}

bool Streams::has_any_pending(Id domain) {
  for (Id stream = 0; stream < gpu_trace().streams.size(); ++stream) {
    if (record(stream).facts.domain == domain && has_pending(stream)) return true;
  }
  return false;
}

[[gnu::noinline]] void Streams::finish(Id stream, Stamp time) {
  store_if_later(record(stream).facts.finished_until, time);
  if (record(stream).facts.kind != StreamKind::legacy) return;
  for (Id other = 0; other < gpu_trace().streams.size(); ++other) {
    if (live_[other].legacy == stream) store_if_later(record(other).facts.finished_until, time);
  }
}

void Streams::finish_context(CUcontext context, Stamp time) {
  for (Id stream = 0; stream < gpu_trace().streams.size(); ++stream) {
    if (live_[stream].context == context) store_if_later(record(stream).facts.finished_until, time);
  }
}

}  // namespace streamjam::inject
