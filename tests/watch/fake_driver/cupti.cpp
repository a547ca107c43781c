#include <algorithm>
#include <array>
#include <atomic>

#include "tests/watch/fake_driver/inside.hpp"

namespace {

std::atomic<bool> has_subscriber;
std::atomic<bool> refuses_callbacks;

}  // namespace

void take_cupti() {
  has_subscriber = true;
}
bool is_cupti_taken() {
  return has_subscriber;
}
void refuse_cupti_callbacks() {
  refuses_callbacks = true;
}

#ifdef STREAMJAM_CUPTI_FILE

#include <cupti.h>

namespace {

constexpr std::array<std::string_view, 6> names{
    "", "cuStreamCreate", "cuLaunchKernel", "cuStreamSynchronize", "cuMemFree_v2", "cuLaunchHostFunc"};
std::atomic<CUpti_CallbackFunc> subscriber;
void* subscribers_data;

}  // namespace

void fake::report(std::string_view name, const void* parameters, CUresult* result) {
  const CUpti_CallbackData data{.callbackSite = result == nullptr ? CUPTI_API_ENTER : CUPTI_API_EXIT,
                                .functionParams = parameters,
                                .functionReturnValue = result};
  const auto id = static_cast<CUpti_CallbackId>(std::ranges::find(names, name) - names.begin());
  if (const auto callback = subscriber.load())
    callback(subscribers_data, CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): CUPTI's names are in another style.
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* /*handle*/, CUpti_CallbackFunc callback, void* user) {
  if (has_subscriber.exchange(true)) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscribers_data = user;
  subscriber = callback;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain /*domain*/, std::uint32_t id, const char** name) {
  if (id >= names.size()) return CUPTI_ERROR_INVALID_PARAMETER;
  *name = names.at(id).begin();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(std::uint32_t /*enable*/, CUpti_SubscriberHandle /*handle*/,
                                CUpti_CallbackDomain /*domain*/, CUpti_CallbackId /*id*/) {
  return refuses_callbacks ? CUPTI_ERROR_NOT_SUPPORTED : CUPTI_SUCCESS;
}

CUptiResult cuptiGetResultString(CUptiResult /*result*/, const char** /*words*/) {
  return CUPTI_ERROR_NOT_SUPPORTED;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#else

void fake::report(std::string_view /*name*/, const void* /*parameters*/, CUresult* /*result*/) {}

#endif
