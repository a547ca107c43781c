#include "device/inject/gpu/host_functions.hpp"

#include <memory>

#include "device/inject/core/caches.hpp"
#include "device/inject/gpu/caller.hpp"

namespace streamjam::inject {
namespace {

template <typename Function>
struct Queued {
  Function function;
  void* argument;
  Entry entry;
};

template <typename Function, typename... Leading>
void run_queued(Leading... leading, void* wrapped) {
  const std::unique_ptr<Queued<Function>> queued(static_cast<Queued<Function>*>(wrapped));
  const CallbackRun run(queued->entry);
  queued->function(leading..., queued->argument);
}

template <typename Function>
void wrap(Caller& caller, Function& function, void*& argument, Function wrapper) {
  if (function == nullptr) return;
  caller.entry.object = place_of_host_function(reinterpret_cast<const void*>(function));
  auto queued = std::make_unique<Queued<Function>>(Queued<Function>{function, argument, caller.entry});
  caller.at_return = [&caller, unused = queued.get()] {
    if (caller.result != CUDA_SUCCESS) std::default_delete<Queued<Function>>()(unused);
  };
  caller.stream()->last_callback = caller.entry.entered;
  argument = queued.release();
  function = wrapper;
}

}  // namespace

Id place_of_host_function(const void* code) {
  static constinit Lookup<std::tuple_size_v<decltype(GpuTrace::host_functions.records)>> places{};
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  // Lookup ignores a key's lowest bit.
  return places.find_or_add(address << 1U, [&] {
    const Id place = gpu_trace().host_functions.add();
    if (place != no_id) gpu_trace().host_functions.records[place].code = frame_of(address);
    return place;
  });
}

CallbackRun::CallbackRun(const Entry& queued) : queued_(queued) {
  // Without preloading, this is the first that the library sees of the driver's thread.
  if (this_thread.record == nullptr && !this_thread.is_ignored) {
    if (const Id index = claim_thread_record(true); index != no_id) adopt_thread_record(index);
  }
  if (queued.stream != no_id) {
    StreamFacts& stream = Streams::record(queued.stream).facts;
    store_if_later(stream.finished_until, queued.entered);
    if (this_thread.record != nullptr) store(this_thread.record->callback, queued.entered);
    store_if_later(stream.callback_started, queued.entered);
  }
  this_history.enter_callback(&queued);
  this_thread.is_inside = false;
}

CallbackRun::~CallbackRun() {
  this_thread.is_inside = was_inside_;
  this_history.enter_callback(nullptr);
  // The function may have forked.
  if (queued_.stream == no_id || followed_process() == nullptr) return;
  if (history_detail == HistoryDetail::all || light_history != HistoryDetail::none)
    end_step({.began = began_, .site = queued_.site}, {.kind = EventKind::callback, .call = queued_});
  StreamFacts& stream = Streams::record(queued_.stream).facts;
  store(stream.callback_returned, stamp_now());
  store_if_later(stream.callback_finished, queued_.entered);
  if (this_thread.record != nullptr) store(this_thread.record->callback, 0);
}

void follow_host_function(Caller& caller, CUhostFn& function, void*& argument) {
  wrap(caller, function, argument, run_queued<CUhostFn>);
}

void follow_host_function(Caller& caller, CUstreamCallback& function, void*& argument) {
  wrap(caller, function, argument, run_queued<CUstreamCallback, CUstream, CUresult>);
}

}  // namespace streamjam::inject
