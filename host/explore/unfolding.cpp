#include "host/explore/unfolding.hpp"

#include <algorithm>
#include <tuple>

namespace streamjam::explore {
namespace {

class MoveRecorder final : public MoveObserver {
 public:
  std::vector<Move> moves;

  void before_move(const World& /*world*/, Move move) override { moves.push_back(move); }
};

bool is_skip(Move move) {
  return move.kind == Move::Kind::last_round;
}

}  // namespace

Unfolding::Unfolding(const Plan& plan, Semantics semantics, std::shared_ptr<const Folding> folding,
                     const Schedule& folded, Skips skips)
    : folding_(std::move(folding)), world_(plan, semantics) {
  MoveRecorder recorder;
  folded.walk(recorder);
  folded_ = std::move(recorder.moves);
  if (skips == Skips::ignored) {
    std::erase_if(folded_, is_skip);
  } else {
    while (!folded_.empty() && !is_skip(folded_.back())) folded_.pop_back();
  }
}

std::uint64_t Unfolding::advance(std::uint64_t most, MoveObserver* observer) {
  for (std::uint64_t made = 0; made < most; ++made) {
    const auto move = next_move();
    is_done_ = !move;
    if (!move) return made;
    world_.apply(*move, observer);
  }
  return most;
}

std::optional<Move> Unfolding::next_move() {
  world_.list_moves(enabled_);
  if (enabled_.empty()) return std::nullopt;
  for (; next_ < folded_.size(); ++next_) {
    const Move move = folded_[next_];
    if (is_skip(move)) {
      const Op& loop = world_.plan().ops[move.who];
      const bool has_arrived =
          world_.executions(loop.id) == loop.total || (world_.executions(loop.id) + 1) % loop.times == 0;
      if (!has_arrived) return move_towards_last_round(loop.id);
    } else if (std::ranges::count(enabled_, move) > 0) {
      ++next_;
      return move;
    }
  }
  // Work that can start must do so, or it would look stuck.
  const auto start = std::ranges::find(enabled_, Move::Kind::start, &Move::kind);
  return start != enabled_.end() && enabled_.front().kind != Move::Kind::stop ? std::optional(*start)
                                                                              : std::nullopt;
}

/// Keeps the loop's group in step, and moves no other thread unless it has to.
Move Unfolding::move_towards_last_round(Index loop) const {
  const auto& group = folding_->groups()[folding_->group_of(loop)].loops;
  const Plan& plan = world_.plan();
  return std::ranges::min(enabled_, {}, [&](Move move) {
    const bool begins_step =
        move.kind == Move::Kind::actor && !world_.is_spontaneous(move) && move.who < plan.threads.size();
    if (!begins_step) return std::tuple{move.kind == Move::Kind::stop ? 3 : 0, std::uint64_t{0}};
    const auto own = std::ranges::find(group, Index{move.who},
                                       [&](const auto& member) { return plan.ops[member.op].thread; });
    if (own == group.end()) return std::tuple{2, std::uint64_t{0}};
    return std::tuple{1, world_.executions(own->op) / own->rounds_per_period};
  });
}

Walk Unfolding::walk() const {
  Unfolding fresh = *this;
  fresh.world_ = World(world_.plan(), world_.semantics());
  fresh.next_ = 0;
  return [fresh = std::move(fresh)](MoveObserver& observer) {
    Unfolding again = fresh;
    again.advance(std::numeric_limits<std::uint64_t>::max(), &observer);
    return again.world_;
  };
}

}  // namespace streamjam::explore
