#include "host/explore/steered_walk.hpp"

#include <algorithm>

namespace streamjam::explore {

void walk_steered(World& world, const Steering& steering, std::mt19937_64& random, MoveObserver& observer) {
  const auto step_begun_by = [&](Move move) {
    return move.kind == Move::Kind::actor && !world.is_inside_step(move.who) ? world.step_of(move.who)
                                                                             : nullptr;
  };
  const auto goes_too_far = [&](Move move) {
    const Op* step = step_begun_by(move);
    return step != nullptr &&
           step->round_of(world.executions(step->id) + 1) > steering.last_rounds[step->thread];
  };
  const auto is_last_step = [&](Move move) {
    const Op* step = step_begun_by(move);
    return step != nullptr && steering.last_steps.contains(step->id);
  };
  for (std::vector<Move> moves;;) {
    world.list_moves(moves);
    std::erase_if(moves, goes_too_far);
    if (moves.empty()) return;
    if (!std::ranges::all_of(moves, is_last_step)) std::erase_if(moves, is_last_step);
    world.apply(moves[random() % moves.size()], &observer);
  }
}

}  // namespace streamjam::explore
