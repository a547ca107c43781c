#pragma once

#include <cstdlib>

#ifdef STREAMJAM_HAS_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace streamjam {

/// Names a scope for Nsight. With no tool attached it costs a test and a branch.
class NvtxRange {
 public:
#ifdef STREAMJAM_HAS_NVTX
  explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
  ~NvtxRange() { nvtxRangePop(); }

  /// NVTX looks for a tool at its first call. That is slow and not thread-safe, so call this before the
  /// threads start.
  static void initialize() { nvtxInitialize(nullptr); }
#else
  explicit NvtxRange(const char* /*name*/) {}
  ~NvtxRange() = default;
  static void initialize() {}
#endif
  /// Nsight attaches through this variable.
  // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment during a run.
  static bool has_tool() { return std::getenv("NVTX_INJECTION64_PATH") != nullptr; }

  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

}  // namespace streamjam
