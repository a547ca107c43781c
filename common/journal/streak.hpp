#pragma once

#include <cstdint>

#include "common/journal/records.hpp"

namespace streamjam {

/// Records many launches in a row as one submission, at the cost of a load and three stores each. They are
/// all of one op, or each of the next op. A streak ends when any thread takes a ticket, since later launches
/// would then need a later place in the order.
class Streak {
 public:
  /// The submission and the actor's record already show the first launch.
  Streak(Tickets& tickets, Submission& submission, ActorRecord& actor, std::uint32_t most)
      : tickets_(tickets),
        submission_(submission),
        actor_(actor),
        ticket_(load(submission.entered)),
        turns_(load(actor.turns)),
        op_(load(submission.op)),
        op_stride_(load(submission.op_stride)),
        most_(most) {}

  /// Call this after each launch. If it returns true, it has recorded one more launch, which the caller must
  /// then make.
  bool goes_on() {
    if (launches_ == most_ || tickets_.peek() != ticket_) return false;
    store(submission_.count, ++launches_);
    store(actor_.op, op_ += op_stride_);
    store(actor_.turns, turns_ += 2);
    return true;
  }

  [[nodiscard]] std::uint32_t launches() const { return launches_; }
  /// See Submission::op_stride.
  [[nodiscard]] std::uint32_t op_stride() const { return op_stride_; }

 private:
  Tickets& tickets_;
  Submission& submission_;
  ActorRecord& actor_;
  Ticket ticket_;
  std::uint64_t turns_;
  std::uint32_t op_;
  std::uint32_t op_stride_;
  std::uint32_t most_;
  std::uint32_t launches_ = 1;
};

}  // namespace streamjam
