#pragma once

#include <string>
#include <vector>

namespace streamjam::testing {

/// A case of tests/watch/programs/late.cu. The line to blame ends with the case's name, in a comment.
struct LateCase {
  std::string name;
  std::string cause;
  /// The row that `bench` should recommend, if any.
  std::string mapping;
};

inline const std::vector<LateCase> late_cases{
    {"stream-zero", "legacy-stream", "per-thread"},
    {"shared-stream", "stream-order", "own-stream"},
    {"stray-launch", "legacy-stream", "per-thread"},
    {"many-streams", "queue-aliasing", "CUDA_DEVICE_MAX_CONNECTIONS=32"},
    {"too-short", "host-steps", ""},
    {"too-wide", "occupancy", ""},
    {"large-kernels", "occupancy", ""},
    {"many-kernels", "resident-kernels", ""},
    {"processes", "time-slicing", ""},
    {"free", "implicit-sync", ""},
    {"first-launch", "lazy-loading", "CUDA_MODULE_LOADING=EAGER"},
    {"pageable-copy", "blocking-copy", ""},
    {"callback", "host-callback", "no-callbacks"},
    {"lock", "host-lock", ""},
};

}  // namespace streamjam::testing
