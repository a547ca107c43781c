#pragma once

#include "common/text/enum_names.hpp"
#include "include/streamjam/verdict.hpp"

namespace streamjam {

constexpr std::string_view name_of(Verdict value) {
  switch (value) {
    case Verdict::completes: return "completes";
    case Verdict::deadlock: return "deadlock";
    case Verdict::stall: return "stall";
    case Verdict::error: return "error";
    case Verdict::inconclusive: return "inconclusive";
  }
  return {};
}

constexpr bool is_hang(Verdict verdict) {
  return verdict == Verdict::deadlock || verdict == Verdict::stall;
}

constexpr std::string_view name_of(Cause value) {
  switch (value) {
    case Cause::legacy_stream: return "legacy-stream";
    case Cause::implicit_sync: return "implicit-sync";
    case Cause::lazy_loading: return "lazy-loading";
    case Cause::queue_aliasing: return "queue-aliasing";
    case Cause::launch_queue_full: return "launch-queue-full";
    case Cause::occupancy: return "occupancy";
    case Cause::host_callback: return "host-callback";
    case Cause::blocking_copy: return "blocking-copy";
    case Cause::launch_blocking: return "launch-blocking";
    case Cause::lock_order: return "lock-order";
    case Cause::missing_signal: return "missing-signal";
    case Cause::circular_wait: return "circular-wait";
    case Cause::unordered_access: return "unordered-access";
    case Cause::capture_conflict: return "capture-conflict";
    case Cause::no_progress_guarantee: return "no-progress-guarantee";
    case Cause::gil: return "gil";
    case Cause::fork: return "fork";
    case Cause::exit: return "exit";
  }
  return {};
}

}  // namespace streamjam
