#pragma once

#include <string>
#include <vector>

#include "host/explore/contention.hpp"
#include "host/explore/shapes.hpp"
#include "host/explore/world.hpp"

namespace streamjam::explore {

/// Switches for tests, which compare each reduction with the plain search. docs/checking.md says why each one
/// is sound.
struct Reductions {
  bool safe_moves = true;
  bool symmetry = true;
  // The next three find more safe moves, or fewer choices, and so do nothing without `safe_moves`.
  bool waits_that_end = true;
  bool proved_orders = true;
  bool separate_parts = true;
};

/// Shrinks the search in two ways: partial-order reduction, and digests that are equal for symmetric states.
/// A move is *safe* if no other move can disable it or change its effect, and it disables no other move. The
/// search makes a safe move at once and tries no alternative, which loses none of the possible endings.
class Reduction {
 public:
  Reduction(const Plan& plan, Reductions enabled);
  /// With every reduction, or with none.
  Reduction(const Plan& plan, bool is_on) : Reduction(plan, {is_on, is_on, is_on, is_on, is_on}) {}

  /// Makes moves for as long as they need no decision, and returns how many it made. Afterwards `moves` holds
  /// the options to choose from, or is empty if the schedule has ended. After `most` moves it stops early,
  /// and leaves one move in `moves`.
  std::uint64_t run_ahead(World& world, std::vector<Move>& moves, std::uint64_t most,
                          MoveObserver* observer = nullptr) const;

  [[nodiscard]] Digest digest_of(const World& world) const;

  /// Says, in words, why more than one order of events has to be tried. Empty if one is enough.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

 private:
  void note_contested_locks(const Plan& plan, const std::vector<bool>& may_last);
  void drop_needless_moves(const World& world, std::vector<Move>& moves) const;
  [[nodiscard]] bool is_safe(const World& world, Move move, bool only_locks) const;
  /// Whether, from here on, the verdict depends on nothing but the order of the contested locks.
  [[nodiscard]] bool only_locks_matter(const World& world) const;
  [[nodiscard]] bool blocking_matters(const World& world) const;
  [[nodiscard]] bool may_submit_more(const World& world) const;

  Reductions enabled_;
  Contention contention_;
  Shapes shapes_;
  std::string obstacle_;
  /// Until the flags that these ops wait for have risen far enough, more than the locks may matter.
  std::vector<Index> work_to_release_;
  /// By op, whether it is a lock whose order matters. Empty if more than the locks may matter to the end.
  std::vector<bool> is_contested_;
  /// By thread. See parts_of_threads.
  std::vector<Index> parts_;
  /// For each thread, the first place in its routine from which it queues no more work.
  std::vector<Index> submits_until_;
  /// For each op, whether performing the step is a safe move, and whether ending its work is.
  std::vector<bool> step_is_safe_;
  std::vector<bool> end_is_safe_;
};

}  // namespace streamjam::explore
