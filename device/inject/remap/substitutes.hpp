#pragma once

#include <cuda.h>

#include <map>
#include <mutex>

#include "common/watch/remapping.hpp"
#include "device/inject/core/trace_writer.hpp"
#include "device/inject/gpu/real_driver.hpp"

namespace streamjam::inject {

/// The streams that take the place of the program's, under the mappings that need new ones. They last as long
/// as their context.
class Substitutes {
 public:
  /// `create` leads through the hooks, so that the trace knows the new streams.
  Substitutes(Remapping remapping, RealFunction<CUstream*, unsigned> create,
              RealFunction<CUcontext, unsigned long long*> get_context_id)
      : remapping_(remapping), create_(create), get_context_id_(get_context_id) {}

  /// Where this thread's work for `named` goes. It is `named` itself if no stream could be made.
  CUstream find(CUstream named);

 private:
  /// A context that was reset keeps its handle, but not its id.
  using ContextId = unsigned long long;

  struct OfContext {
    std::map<std::pair<CUstream, Id>, CUstream> by_stream_and_thread;
    std::map<std::size_t, CUstream> pool;
  };

  CUstream choose(OfContext& known, CUstream named);
  CUstream make(unsigned flags);

  Remapping remapping_;
  RealFunction<CUstream*, unsigned> create_;
  RealFunction<CUcontext, unsigned long long*> get_context_id_;
  std::mutex mutex_;
  std::map<ContextId, OfContext> contexts_;
};

}  // namespace streamjam::inject
