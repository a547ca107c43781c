#include "device/inject/driver/subscription.hpp"

#include <stdexcept>

#ifdef STREAMJAM_CUPTI_FILE

#include "device/inject/handlers/handlers.hpp"
#include "device/inject/timing/cupti_access.hpp"

namespace streamjam::inject {
namespace {

/// By CUPTI's number for the function. A newer CUPTI than the build's has more of them.
using FunctionsById = std::array<DriverFunction, 2048>;

/// How many of the driver's calls this thread is in, and whether it was inside before the outermost.
struct Nesting {
  int depth = 0;
  bool was_inside = false;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Nesting nesting;

void on_call(const DriverFunction& function, const CUpti_CallbackData& data) {
  Caller* caller = this_caller();
  if (caller == nullptr) return;
  const Arguments arguments{static_cast<std::byte*>(const_cast<void*>(data.functionParams)), true};
  if (data.callbackSite == CUPTI_API_ENTER) {
    caller->enter(function, arguments);
  } else {
    caller->leave(*static_cast<const CUresult*>(data.functionReturnValue), arguments);
  }
}

void CUPTIAPI on_callback(void* functions, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                          const void* given) {
  const auto& data = *static_cast<const CUpti_CallbackData*>(given);
  const bool is_entering = data.callbackSite == CUPTI_API_ENTER;
  if (Prober::is_this_thread() || (!is_entering && nesting.depth == 0)) return;
  const KeepsErrno keeps_errno;
  if (is_entering && nesting.depth++ == 0) nesting.was_inside = std::exchange(this_thread.is_inside, true);
  try {
    if (nesting.depth == 1) on_call(static_cast<const FunctionsById*>(functions)->at(id), data);
  } catch (const std::exception&) {
    give_up_on_this_thread();
  }
  if (!is_entering && --nesting.depth == 0) this_thread.is_inside = nesting.was_inside;
}

}  // namespace

void subscribe(const char* chosen) {
  const Cupti cupti(chosen);
  auto* const enable = STREAMJAM_IN_CUPTI(cupti, cuptiEnableCallback);
  auto* const get_name = STREAMJAM_IN_CUPTI(cupti, cuptiGetCallbackName);

  // Never destroyed: other threads may call CUDA while the process exits.
  static auto* const functions = std::make_unique<FunctionsById>().release();
  CUpti_SubscriberHandle handle = nullptr;
  cupti.check(STREAMJAM_IN_CUPTI(cupti, cuptiSubscribe)(&handle, on_callback, functions));
  for (CUpti_CallbackId id = 1; id < functions->size(); ++id) {
    const char* name = nullptr;
    if (get_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    const DriverFunction& function = functions->at(id) = describe_function(name);
    // CUPTI's callback alone costs a tenth of a launch.
    if (!function.only_informs && enable(1, handle, CUPTI_CB_DOMAIN_DRIVER_API, id) != CUPTI_SUCCESS) {
      followed_process()->miss_a_call();
      report_problem(std::string("CUPTI refused to report calls of ") + name);
    }
  }
}

}  // namespace streamjam::inject

#else

void streamjam::inject::subscribe(const char* /*chosen*/) {
  throw std::runtime_error("CUPTI is missing: this streamjam was built with a CUDA Toolkit that has none");
}

#endif
