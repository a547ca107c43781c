#pragma once

#include <optional>
#include <string>
#include <vector>

#include "device/model/gpu.hpp"

namespace streamjam::explore {

/// Follows memory from cudaMallocAsync. It exists from when its stream gets to the allocation until a stream
/// gets to the free, and both can be long after the calls have returned. This is a plain value.
class StreamOrderedMemory {
 public:
  /// Call this once the op's CUDA call has taken effect.
  void note_call(const Op& op, const Plan& plan, const model::Gpu& gpu);
  /// Call this as a kernel ends, before its stream counts it as finished. Says what is wrong, if the kernel
  /// has used memory that does not exist.
  std::optional<std::string> note_end(const Op& kernel, const Plan& plan, const model::Gpu& gpu);

  void add_buffer(Digest& digest, Index buffer, const model::Gpu& gpu, const model::Naming& naming) const;
  void add_uses(Digest& digest, const model::Gpu& gpu, const model::Naming& naming) const;

 private:
  /// An allocation or a free, which takes effect once the work `after` has finished.
  struct Change {
    const Op* op = nullptr;
    model::Marks after;
  };

  /// A pending kernel, and a change of its buffer in another stream.
  struct Use {
    model::Mark kernel;
    /// Which of the kernel's accesses is to that buffer.
    Index access = 0;
    Change change;
  };

  void note_free(const Op& op, const Plan& plan, const model::Gpu& gpu);

  /// The latest allocation of each buffer that has had one.
  std::vector<Change> allocations_;
  /// Oldest first.
  std::vector<Use> uses_;
};

}  // namespace streamjam::explore
