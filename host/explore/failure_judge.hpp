#pragma once

#include <optional>
#include <vector>

#include "host/explore/counterexample.hpp"

namespace streamjam::explore {

/// Returns a walk that makes exactly these moves.
Walk by_moves(const Plan& plan, Semantics semantics, std::vector<Move> moves);

/// Whether the driver still has to make this move before a deadlock that rests on the profile can be
/// believed. That is all that it does by itself, and the end of any kernel too short to report its start.
bool is_unsettled(const World& world, Move move);

/// Decides whether a schedule already shows a given failure. Threads that have no part in a deadlock need not
/// have run to their end.
class FailureJudge {
 public:
  /// A schedule has to show the verdict, the causes and the error of `wanted`.
  FailureJudge(const Plan& plan, const Finding& wanted);

  /// `world` must be where `moves` lead.
  std::optional<Finding> finding_at(const World& world, const std::vector<Move>& moves);

  /// In the units of Search::effort.
  [[nodiscard]] std::uint64_t effort() const { return effort_; }
  /// Whether it has ever turned a schedule down only for want of a proof.
  [[nodiscard]] bool has_been_unsure() const { return has_been_unsure_; }

 private:
  [[nodiscard]] bool is_wanted(const Finding& finding) const;
  std::optional<Finding> deadlock_in(const World& world, const Snapshot& snapshot, bool is_settled,
                                     bool needs_proof);
  bool stays_stuck(const World& world, const Snapshot& snapshot, const Deadlock& deadlock);

  const Plan& plan_;
  const Finding& wanted_;
  /// It has no symmetry, since it follows particular threads. It is built when it is first needed.
  std::optional<Reduction> reduction_;
  std::uint64_t effort_ = 0;
  bool has_been_unsure_ = false;
};

}  // namespace streamjam::explore
