#pragma once

#include <cstdint>
#include <span>

#include "common/journal/journal.hpp"
#include "device/interface/driver.hpp"

namespace streamjam {

/// Appends to one lane's ring. Only the lane's thread may use it.
class alignas(64) LaneWriter {
 public:
  LaneWriter(const Journal& journal, Index lane)
      : journal_(journal), lane_(lane), ring_(journal.ring(lane)) {}

  /// Whether the ring has a free slot, so that `open` would not overwrite work that may still be pending.
  bool has_room();
  [[nodiscard]] Request request_for(const Op& op, std::uint64_t ordinal) const {
    return {&op, ordinal, kernels_};
  }
  [[nodiscard]] std::uint32_t callbacks() const { return callbacks_; }

  /// Goes back to the ring's first slot if a sync has seen all the lane's work finish. A thread that syncs
  /// each round then keeps to a few cache lines, and the rest of its ring is never given memory.
  void rewind_if_drained();

  /// Records that the call has been entered. See Submission for `record` and `op_stride`.
  Submission& open(Index op, std::uint64_t ordinal, Call call, Ticket entered, Ticket record,
                   std::uint32_t op_stride = 0);
  void close(Submission& submission, const Op& op, Ticket returned);

 private:
  [[nodiscard]] Submission& slot(std::uint64_t number) const { return ring_[number & (ring_.size() - 1)]; }

  const Journal& journal_;
  Index lane_;
  std::span<Submission> ring_;
  std::uint64_t submissions_ = 0;
  std::uint32_t kernels_ = 0;
  std::uint32_t callbacks_ = 0;
  std::uint32_t known_finished_ = 0;
};

}  // namespace streamjam
