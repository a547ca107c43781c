#pragma once

#include "common/text/enum_names.hpp"
#include "include/streamjam/verdict.hpp"

namespace streamjam {

template <>
inline constexpr auto enum_names<Verdict> =
    spellings("completes", "deadlock", "stall", "error", "inconclusive");

constexpr bool is_hang(Verdict verdict) {
  return verdict == Verdict::deadlock || verdict == Verdict::stall;
}

template <>
inline constexpr auto enum_names<Cause> = spellings(
    "legacy-stream", "implicit-sync", "lazy-loading", "queue-aliasing", "launch-queue-full", "occupancy",
    "host-callback", "blocking-copy", "launch-blocking", "lock-order", "missing-signal", "circular-wait",
    "unordered-access", "capture-conflict", "no-progress-guarantee");

}  // namespace streamjam
