#include "device/inject/gpu/refusals.hpp"

#include "device/inject/gpu/host_functions.hpp"

namespace streamjam::inject {
namespace {

void note_error(Incident incident, CUresult error) {
  incident.error = add_text(real_driver.name_of(error));
  incident.number = static_cast<std::int32_t>(error);
  note_incident(incident);
}

bool is_refused_in_callback(CUresult error) {
  return error == CUDA_ERROR_NOT_PERMITTED && this_history.callback != nullptr;
}

void note_call_in_callback(Id site, CUresult error) {
  note_error(
      {IncidentKind::call_in_callback, site, this_history.callback->site, this_history.callback->thread},
      error);
}

/// A healthy child drops the objects that it inherited, and takes no notice when the driver refuses.
bool only_tidies_up(std::string_view function) {
  constexpr std::array parts{"Unload", "Destroy", "Release", "Free", "Unregister"};
  return std::ranges::any_of(parts,
                             [&](const char* part) { return function.find(part) != std::string::npos; });
}

std::optional<Captures::Capture> capture_spoiled_by(const Caller& caller) {
  if (caller.result != CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
      caller.result != CUDA_ERROR_STREAM_CAPTURE_IMPLICIT && caller.result != CUDA_ERROR_CAPTURED_EVENT)
    return std::nullopt;
  const bool names_event =
      caller.entry.call == Call::event_sync || caller.result == CUDA_ERROR_CAPTURED_EVENT;
  Entry call = caller.entry;
  call.entered = caller.began;
  return caller.process.captures.spoiled_by(call, caller.result,
                                            names_event ? caller.event.capture : caller.capture());
}

}  // namespace

bool is_gpu_error(CUresult error) {
  // CUDA 12.2 has no names for a contained error and a leak of tensor memory.
  constexpr int contained = 226;
  constexpr int tensor_memory_leak = 721;
  constexpr std::array<int, 13> errors{CUDA_ERROR_ECC_UNCORRECTABLE,
                                       CUDA_ERROR_NVLINK_UNCORRECTABLE,
                                       contained,
                                       CUDA_ERROR_ILLEGAL_ADDRESS,
                                       CUDA_ERROR_LAUNCH_TIMEOUT,
                                       CUDA_ERROR_ASSERT,
                                       CUDA_ERROR_HARDWARE_STACK_ERROR,
                                       CUDA_ERROR_ILLEGAL_INSTRUCTION,
                                       CUDA_ERROR_MISALIGNED_ADDRESS,
                                       CUDA_ERROR_INVALID_ADDRESS_SPACE,
                                       CUDA_ERROR_INVALID_PC,
                                       CUDA_ERROR_LAUNCH_FAILED,
                                       tensor_memory_leak};
  return std::ranges::count(errors, error) > 0;
}

void note_gpu_error(CUresult error, Id site) {
  static constinit std::atomic_flag is_noted;
  if (!is_noted.test_and_set()) note_error({IncidentKind::gpu_error, site}, error);
}

[[gnu::noinline]] void note_refusal(const Caller& caller) {
  const Entry& entry = caller.entry;
  const Call call = caller.function().handler.call;
  const auto spoiled = capture_spoiled_by(caller);
  if (is_gpu_error(caller.result)) {
    note_gpu_error(caller.result, entry.site);
  } else if (is_refused_in_callback(caller.result)) {
    note_call_in_callback(entry.site, caller.result);
  } else if (spoiled && spoiled->began.thread != entry.thread) {
    note_error({IncidentKind::spoiled_capture, entry.site, spoiled->began.site, spoiled->began.thread},
               caller.result);
  } else if (call == Call::launch || call == Call::graph_launch) {
    note_error({IncidentKind::failed_launch, entry.site}, caller.result);
  }
}

void note_refusal(const char* function, CUresult error) {
  if (attached_trace == nullptr || thread_record() == nullptr) return;
  if (trace().has_inherited_cuda) {
    if (error == CUDA_ERROR_NOT_INITIALIZED && !only_tidies_up(function))
      note_error({IncidentKind::cuda_after_fork, site_here(function)}, error);
  } else if (is_refused_in_callback(error)) {
    note_call_in_callback(site_here(function), error);
  }
}

}  // namespace streamjam::inject
