#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/base/index.hpp"
#include "common/scenario/verdict.hpp"

namespace streamjam {

enum class Wait : std::uint8_t {
  /// Links two stages of the same actor or the same work, such as a kernel's start and end. Reports leave it
  /// out.
  part,
  // The waiter is work in a stream.
  stream_order,
  legacy_order,
  event,
  own_call,
  first_use,
  fence,
  shared_queue,
  sm,
  resident_limit,
  earlier_grid,
  callback_thread,
  // The waiter is either work or an actor.
  flag,
  // The waiter is an actor.
  barrier,
  mutex,
  /// Its subject is one of Snapshot::host_waits.
  host,
  awaited_actor,
  sync,
  legacy_sync,
  device_drain,
  own_copy,
  staging,
  launch_blocking,
  full_queue,
  driver_lock,
  /// The last link of a chain. We cannot see what a user's kernel or a running thread is waiting for.
  unseen,
};

/// The reason to believe that a wait exists.
enum class Evidence : std::uint8_t {
  /// The program asked for it.
  program,
  /// CUDA promises it.
  documented,
  /// The profile predicts it.
  inferred,
  /// The profile allows it, and nothing else explains why a kernel has not started.
  by_elimination,
  /// The profile allows it. It can name the likely cause of a stall, and never proves a deadlock.
  suspected,
};

/// Every kind of evidence, from the one that assumes least to the one that assumes most.
inline constexpr std::array evidence_by_strength{Evidence::program, Evidence::documented, Evidence::inferred,
                                                 Evidence::by_elimination, Evidence::suspected};

/// Evidence that is missing from the list above assumes more than any that is in it.
constexpr bool assumes_more(Evidence one, Evidence other) {
  return std::ranges::find(evidence_by_strength, one) > std::ranges::find(evidence_by_strength, other);
}

/// Whether the wait holds on every GPU, whatever the profile says.
constexpr bool is_certain(Evidence evidence) {
  return !assumes_more(evidence, Evidence::documented);
}

/// A node of the wait graph: an event that has yet to happen, such as a call returning or a kernel starting.
using Point = Index;

/// One condition for a point to happen. A point happens when all its needs are met. Each need draws on a
/// supply, which is a list of other points, and is met once those that have happened add up to `amount`.
struct Need {
  Point waiter = no_index;
  Wait wait = Wait::part;
  Evidence evidence = Evidence::program;
  std::optional<Cause> cause;
  /// The flag or the mutex.
  Index subject = no_index;
  std::uint64_t amount = 1;
  Index supply = no_index;
};

struct Supplier {
  Point point = no_index;
  std::uint64_t amount = 1;
};

/// A set of points that wait only for one another, so that none can ever happen.
struct Knot {
  /// One wait. `on` is no_index if nothing at all can meet the need.
  struct Link {
    Need need;
    Point on = no_index;
  };

  std::vector<Point> points;
  /// The shortest cycle through one of the waits without which there would be no knot.
  std::vector<Link> cycle;
};

/// The graph of who waits for what. Unlike a plain wait-for graph, it can express "any of these" and "enough
/// of these" as well as "all of these".
class WaitGraph {
 public:
  explicit WaitGraph(Index points) : points_(points) {}

  /// Many needs may share a supply, as all that wait for one flag do.
  Index add_supply(std::vector<Supplier> suppliers);
  void add(const Need& need) { needs_.push_back(need); }
  void add(Need need, Point on) { add_any(need, {on}); }
  void add_any(Need need, const std::vector<Point>& any_of);

  [[nodiscard]] const std::vector<Need>& needs() const { return needs_; }
  [[nodiscard]] const std::vector<std::vector<Supplier>>& supplies() const { return supplies_; }

  /// Returns, for each point, whether it can never happen. Needs that assume more than `up_to` are ignored.
  [[nodiscard]] std::vector<bool> stuck_points(Evidence up_to) const { return solve(up_to).stuck; }
  /// Returns the knots that this evidence proves. Stronger evidence must already have found none.
  [[nodiscard]] std::vector<Knot> knots(Evidence level) const;

 private:
  struct Solution {
    std::vector<bool> stuck;
    /// For each supply, the total amount of its points that can happen.
    std::vector<std::uint64_t> supplied;
  };

  [[nodiscard]] Solution solve(Evidence up_to) const;
  [[nodiscard]] std::vector<Knot> dead_ends(Evidence level) const;

  Index points_;
  std::vector<Need> needs_;
  std::vector<std::vector<Supplier>> supplies_;
};

}  // namespace streamjam
