#include "device/inject/driver/subscription.hpp"

#include <cerrno>
#include <cstdlib>
#include <memory>

#include "common/watch/link.hpp"
#include "device/cupti/cupti_library.hpp"
#include "device/inject/driver/handlers.hpp"
#include "device/inject/driver/symbol.hpp"
#include "device/inject/core/threads.hpp"

namespace streamjam::inject {
namespace {

/// By CUPTI's number for the function. A newer CUPTI than the build's has more of them.
std::array<Handler, 2048> handlers_by_id;
Process* subscriber;

void* open_chosen_cupti() {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver reads its own variables at this moment too.
  if (const char* chosen = std::getenv(cupti_variable)) {
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the user names it, as with LD_PRELOAD.
    if (void* library = dlopen(chosen, RTLD_LAZY)) return library;
    throw std::runtime_error(std::string("CUPTI is missing: cannot load ") + chosen);
  }
  if (void* library = open_cupti()) return library;
  throw std::runtime_error(std::string("CUPTI is missing: put ") + cupti_file +
                           " on LD_LIBRARY_PATH, or name it with --cupti");
}

void on_call(const Handler& handler, const CUpti_CallbackData& data) {
  this_thread.is_inside = true;
  if (this_thread.caller == nullptr) {
    ThreadRecord* record = thread_record();
    if (record == nullptr) return;
    this_thread.caller = std::make_unique<Caller>(*subscriber, *record, this_thread.index).release();
  }
  if (data.callbackSite == CUPTI_API_ENTER) {
    this_thread.caller->enter(handler, data);
  } else {
    this_thread.caller->leave(handler, data);
    this_thread.is_inside = false;
  }
}

void CUPTIAPI on_callback(void* /*user*/, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                          const void* data) {
  if (attached_trace == nullptr) return;
  const int error = errno;
  try {
    if (domain == CUPTI_CB_DOMAIN_RESOURCE) {
      subscriber->streams.remove_of(static_cast<const CUpti_ResourceData*>(data)->context);
    } else if (!this_thread.is_ignored) {
      on_call(handlers_by_id.at(id), *static_cast<const CUpti_CallbackData*>(data));
    } else if (!Prober::is_this_thread()) {
      // A call that is not followed might destroy a stream or begin a capture.
      subscriber->prober.keep_out_for_good();
    }
  } catch (const std::exception&) {
    this_thread.is_ignored = true;
    subscriber->prober.keep_out_for_good();
    report_problem("it ran out of memory, and a thread is not followed");
  }
  errno = error;
}

void end_thread() {
  const std::unique_ptr<Caller> caller(std::exchange(this_thread.caller, nullptr));
  if (caller) subscriber->streams.remove_of_thread(this_thread.index);
}

}  // namespace

void subscribe(Process& process) {
  void* cupti = open_chosen_cupti();
  decltype(&cuptiSubscribe) subscribe_to_cupti = nullptr;
  decltype(&cuptiEnableCallback) enable = nullptr;
  decltype(&cuptiGetCallbackName) get_name = nullptr;
  decltype(&cuptiGetResultString) get_result = nullptr;
  find_symbol(subscribe_to_cupti, cupti, "cuptiSubscribe");
  find_symbol(enable, cupti, "cuptiEnableCallback");
  find_symbol(get_name, cupti, "cuptiGetCallbackName");
  find_symbol(get_result, cupti, "cuptiGetResultString");
  skip_frames_in(reinterpret_cast<const void*>(enable));

  subscriber = &process;
  on_thread_end(end_thread);
  CUpti_SubscriberHandle handle = nullptr;
  if (const CUptiResult result = subscribe_to_cupti(&handle, on_callback, nullptr); result != CUPTI_SUCCESS) {
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED || result == CUPTI_ERROR_MAX_LIMIT_REACHED)
      throw std::runtime_error("another tool holds CUPTI");
    const char* reason = "an unknown error";
    get_result(result, &reason);
    throw std::runtime_error(std::string("CUPTI did not start: ") + reason);
  }
  for (CUpti_CallbackId id = 1; id < handlers_by_id.size(); ++id) {
    const char* name = nullptr;
    if (get_name(CUPTI_CB_DOMAIN_DRIVER_API, id, &name) != CUPTI_SUCCESS || name == nullptr) continue;
    if (const auto handler = handler_for(name)) {
      handlers_by_id.at(id) = *handler;
      enable(1, handle, CUPTI_CB_DOMAIN_DRIVER_API, id);
    }
  }
  enable(1, handle, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
}

}  // namespace streamjam::inject
