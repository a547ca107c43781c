#include "device/inject/driver/host_functions.hpp"

#include <memory>

#include "device/inject/core/threads.hpp"

namespace streamjam::inject {
namespace {

template <typename Function>
struct Queued {
  Function function;
  void* argument;
  Id stream;
  Stamp entered;
};

template <typename Function, typename... Leading>
void run(Leading... leading, void* wrapped) {
  const std::unique_ptr<Queued<Function>> queued(static_cast<Queued<Function>*>(wrapped));
  StreamFacts& stream = Streams::record(queued->stream).facts;
  ThreadRecord* thread = thread_record();
  store_if_later(stream.finished_until, queued->entered);
  if (thread != nullptr) store(thread->callback, queued->entered);
  store_if_later(stream.callback_started, queued->entered);
  queued->function(leading..., queued->argument);
  store(stream.callback_returned, stamp_now());
  store_if_later(stream.callback_finished, queued->entered);
  if (thread != nullptr) store(thread->callback, 0);
}

template <typename Function>
void wrap(Caller& caller, const Function& function, void* const& argument, Function wrapper) {
  if (function == nullptr) return;
  auto queued =
      std::make_unique<Queued<Function>>(function, argument, caller.entry.stream, caller.entry.entered);
  caller.undo = [unused = queued.get()] { std::default_delete<Queued<Function>>()(unused); };
  caller.stream()->last_callback = caller.entry.entered;
  const_cast<void*&>(argument) = queued.release();
  const_cast<Function&>(function) = wrapper;
}

}  // namespace

void follow_host_function(Caller& caller, const cuLaunchHostFunc_params& parameters) {
  wrap(caller, parameters.fn, parameters.userData, run<CUhostFn>);
}

void follow_host_function(Caller& caller, const cuStreamAddCallback_params& parameters) {
  wrap(caller, parameters.callback, parameters.userData, run<CUstreamCallback, CUstream, CUresult>);
}

}  // namespace streamjam::inject
