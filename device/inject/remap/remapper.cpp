#include "device/inject/remap/remapper.hpp"

#include <bit>

#include "device/inject/core/threads.hpp"
#include "device/inject/remap/stream_arguments.hpp"

namespace streamjam::inject {
namespace {

using Action = Rewrite::Action;
using Kind = Remapping::Kind;

CUstream explicit_handle(CUstream named, bool is_per_thread) {
  if (named != nullptr) return named;
  return is_per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

Action action_without_callbacks(std::string_view symbol) {
  if (symbol == "cuLaunchHostFunc" || symbol == "cuLaunchHostFunc_v2") return Action::run_host_function;
  return symbol == "cuStreamAddCallback" ? Action::run_stream_callback : Action::none;
}

}  // namespace

Remapper::Remapper(Remapping remapping, FindHook find_hook)
    : remapping_(remapping),
      find_hook_(std::move(find_hook)),
      substitutes_(remapping, {find_hook_("cuStreamCreate")}, {find_hook_("cuCtxGetId")}) {}

Rewrite Remapper::rewrite_for(std::string_view symbol) const {
  const bool is_per_thread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds");
  const std::string plain(is_per_thread ? symbol.substr(0, symbol.rfind('_')) : symbol);
  if (remapping_.kind == Kind::no_callbacks) return {action_without_callbacks(plain), 0, is_per_thread};
  if (remapping_.kind == Kind::non_blocking) {
    const bool creates_stream = plain == "cuStreamCreate" || plain == "cuStreamCreateWithPriority";
    return {creates_stream ? Action::make_non_blocking : Action::none};
  }
  if (plain == "cuLaunchKernelEx") return {Action::change_stream_in_launch_config, 0, is_per_thread};
  if (const auto place = stream_argument_of(plain)) return {Action::change_stream, *place, is_per_thread};

  // Any other function that has two builds uses stream 0 without naming it. Under a pool it must use the
  // legacy stream, which is the only one that is ordered against the pool's.
  const bool wants_per_thread = remapping_.kind == Kind::per_thread || remapping_.kind == Kind::own_stream;
  if (wants_per_thread == is_per_thread) return {};
  void* other = find_hook_(is_per_thread ? plain : plain + "_ptds");
  if (other == nullptr) other = find_hook_(plain + "_ptsz");
  return {.action = other != nullptr ? Action::call_other_build : Action::none, .other_build = other};
}

Remapper::Outcome Remapper::apply(const Rewrite& rewrite, std::span<std::uint64_t> arguments,
                                  CUlaunchConfig& room) {
  std::uint64_t& word = arguments[rewrite.stream_argument];
  switch (rewrite.action) {
    case Action::none: break;
    case Action::change_stream:
      word = std::bit_cast<std::uint64_t>(stream_for(std::bit_cast<CUstream>(word), rewrite.is_per_thread));
      break;
    case Action::change_stream_in_launch_config:
      if (word == 0) break;
      room = *std::bit_cast<const CUlaunchConfig*>(word);
      room.hStream = stream_for(room.hStream, rewrite.is_per_thread);
      word = std::bit_cast<std::uint64_t>(&room);
      break;
    case Action::make_non_blocking: arguments[1] |= CU_STREAM_NON_BLOCKING; break;
    case Action::call_other_build: return {.instead = rewrite.other_build};
    case Action::run_host_function:
    case Action::run_stream_callback: return run_here(rewrite, arguments);
  }
  return {};
}

CUstream Remapper::stream_for(CUstream named, bool is_per_thread) {
  if (remapping_.kind == Kind::per_thread) return explicit_handle(named, true);
  named = explicit_handle(named, is_per_thread);
  const bool is_default = named == CU_STREAM_LEGACY || named == CU_STREAM_PER_THREAD;
  return remapping_.kind == Kind::own_stream && is_default ? CU_STREAM_PER_THREAD : substitutes_.find(named);
}

Remapper::Outcome Remapper::run_here(const Rewrite& rewrite, std::span<const std::uint64_t> arguments) const {
  auto* const named = std::bit_cast<CUstream>(arguments[0]);
  auto* const stream = explicit_handle(named, rewrite.is_per_thread);
  // In a capture the function becomes a node of the graph, which must run at each launch.
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  is_capturing_(stream, &capture);
  if (capture != CU_STREAM_CAPTURE_STATUS_NONE || arguments[1] == 0) return {};

  this_thread.is_inside = false;
  const CUresult result = synchronize_(stream);
  auto* const data = std::bit_cast<void*>(arguments[2]);
  if (rewrite.action == Action::run_stream_callback) {
    std::bit_cast<CUstreamCallback>(arguments[1])(named, result, data);
  } else if (result == CUDA_SUCCESS) {
    std::bit_cast<CUhostFn>(arguments[1])(data);
  }
  this_thread.is_inside = true;
  return {.result = result};
}

}  // namespace streamjam::inject
