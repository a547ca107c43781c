#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

// Your own code, for `invoke` steps. This header is C++17, and needs no CUDA header.

struct CUstream_st;

namespace streamjam {
inline namespace v1 {

struct FunctionCall {
  /// The step's cudaStream_t. A default stream is 0, or cudaStreamPerThread if the thread has its own. It is
  /// 0 in a set-up.
  CUstream_st* stream = nullptr;
  /// The thread whose step this is, counted from 0 through all the scenario's threads and their copies.
  std::size_t thread = 0;
  /// Which of the step's calls this is, from 1. It is 0 in a set-up.
  std::uint64_t ordinal = 0;
  /// The address of one of the scenario's buffers, which start as zeros. Throws if there is no such buffer.
  std::function<void*(std::string_view name)> buffer;
};

/// Registers a function under a name. Define it at namespace scope: each run is a fresh process of this
/// program, in which main() is never called.
class Function {
 public:
  using Body = std::function<void(const FunctionCall&)>;

  /// `set_up` is called before the threads start, once for each thread that invokes the function, but
  /// not on that thread. An exception from either, or a CUDA error that it leaves behind, ends the run as an
  /// `error`.
  Function(const std::string& name, Body body, Body set_up = {},
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
           bool is_built_per_thread = true
#else
           bool is_built_per_thread = false
#endif
  );
};

}  // namespace v1
}  // namespace streamjam
