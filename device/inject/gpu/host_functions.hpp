#pragma once

#include "device/inject/gpu/function.hpp"
#include "device/inject/gpu/real_driver.hpp"
#include "device/inject/history/dependencies.hpp"

// The driver says nothing when a host function starts or returns. So it is given one of ours instead, which
// runs the program's function and writes both moments to the trace.
namespace streamjam::inject {

/// Its place in GpuTrace::host_functions, or no_id if there is no room.
Id place_of_host_function(const void* code);

/// While it lasts, this thread of the driver is in the program's code.
class CallbackRun {
 public:
  /// `queued` must outlast this. Its stream is no_id if that is not followed.
  explicit CallbackRun(const Entry& queued);
  CallbackRun(const CallbackRun&) = delete;
  CallbackRun& operator=(const CallbackRun&) = delete;
  ~CallbackRun();

 private:
  const Entry& queued_;
  Stamp began_ =
      history_detail != HistoryDetail::none || light_history != HistoryDetail::none ? stamp_now() : 0;
  bool was_inside_ = this_thread.is_inside;
};

// These change the arguments of the call that queues the function.
void follow_host_function(Caller& caller, CUhostFn& function, void*& argument);
void follow_host_function(Caller& caller, CUstreamCallback& function, void*& argument);

}  // namespace streamjam::inject
