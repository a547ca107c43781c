#include "host/explore/digests.hpp"

#include <algorithm>
#include <tuple>

namespace streamjam::explore {
namespace {

using Kind = Shapes::Kind;

void add_shared(Digest& digest, const World& world, const model::Naming& naming) {
  world.gpu().add_shared(digest, naming);
  world.ordered_memory().add_uses(digest, world.gpu(), naming);
  world.api().first_uses().add_to(digest);
  const auto& error = world.error();
  digest.add(error ? error->op : no_index, world.has_stopped());
}

class PlanNumbering final : public model::Naming {
 public:
  [[nodiscard]] std::uint64_t name_of_stream(Index stream) const override { return stream; }
  void add_work(Digest& digest, const Request& work) override { digest.add(work.op->id); }
};

/// Digests a world in two passes. The first ignores names, and is used to sort threads and streams. The
/// second numbers the objects in that sorted order.
class Renamer final : private model::Naming {
 public:
  Renamer(const World& world, const Shapes& shapes)
      : world_(world), plan_(world.plan()), shapes_(shapes), names_(shapes.objects.size(), no_index) {}

  Digest digest(bool with_placement) {
    const auto threads = sorted_threads();
    is_naming_ = true;
    for (const Index thread : threads) for_each_live_object(thread, [&](Index object) { name(object); });
    is_naming_ = false;
    const auto streams = sorted_nameless_streams();
    is_naming_ = true;
    for (const Index stream : streams) name(stream);

    Digest digest;
    for (const Index thread : threads) {
      add_thread(digest, thread);
      for_each_live_object(thread, [&](Index object) { digest.add(names_[object]); });
    }
    digest.add(threads.size());
    // Pending work names more objects as this goes on.
    for (Index written = 0; written < named_.size();) add_object(digest, named_[written++]);
    add_shared(digest, world_, *this);
    if (with_placement) world_.gpu().add_placement(digest, *this);
    return digest;
  }

 private:
  /// Things that look the same are kept together by hardware queue.
  struct Ranked {
    Digest appearance;
    Index queue = no_index;
    Index index = 0;

    auto operator<=>(const Ranked&) const = default;
  };

  static std::vector<Index> in_order(std::vector<Ranked> ranked) {
    std::ranges::sort(ranked);
    std::vector<Index> order(ranked.size());
    std::ranges::transform(ranked, order.begin(), &Ranked::index);
    return order;
  }

  void add_appearance(Ranked& ranked, Index object) {
    add_object(ranked.appearance, object);
    if (shapes_.objects[object].kind != Kind::stream) return;
    const auto [queue, ahead, length] = world_.gpu().queue_position_of(object);
    ranked.appearance.add(ahead, length);
    if (ranked.queue == no_index) ranked.queue = queue;
  }

  std::vector<Index> sorted_threads() {
    std::vector<Ranked> threads;
    threads.reserve(plan_.threads.size());
    for (Index thread = 0; thread < plan_.threads.size(); ++thread) {
      if (world_.step_of(thread) == nullptr) continue;
      Ranked& ranked = threads.emplace_back(Ranked{.index = thread});
      if (!shapes_.routines[plan_.threads[thread].routine].has_twin) continue;
      add_thread(ranked.appearance, thread);
      for_each_live_object(thread, [&](Index object) { add_appearance(ranked, object); });
    }
    return in_order(std::move(threads));
  }

  /// Returns the streams that have pending work, but that no thread will use again.
  std::vector<Index> sorted_nameless_streams() {
    std::vector<Ranked> streams;
    for (const Index stream : world_.gpu().busy_streams()) {
      if (names_[stream] == no_index) add_appearance(streams.emplace_back(Ranked{.index = stream}), stream);
    }
    return in_order(std::move(streams));
  }

  template <typename Visit>
  void for_each_live_object(Index thread, Visit visit) const {
    const World::Actor& actor = world_.actor(thread);
    const Shapes::Routine& routine = shapes_.routines[actor.routine];
    for (Index slot = 0; slot < routine.objects.size(); ++slot) {
      if (routine.last_use[slot] >= actor.place) visit(routine.objects[slot]);
    }
  }

  /// Adds the actor's place and its loops' rounds, from which the count of every other op follows.
  void add_position(Digest& digest, Index index) const {
    const World::Actor& actor = world_.actor(index);
    digest.add(actor.routine == no_index, actor.place, actor.stage);
    if (actor.routine == no_index) return;
    const Folding* folding = world_.semantics().folding;
    for (const Index loop : shapes_.routines[actor.routine].loops) {
      digest.add(index < plan_.threads.size() ? world_.executions(loop)
                                              : world_.executions(loop) % plan_.ops[loop].times);
      if (folding != nullptr && folding->group_of(loop) != no_index)
        digest.add(world_.hides_rounds(folding->group_of(loop)), world_.loop_to_skip() == loop);
    }
  }

  void add_thread(Digest& digest, Index thread) const {
    digest.add(shapes_.routines[plan_.threads[thread].routine].shape);
    add_position(digest, thread);
    world_.api().add_caller(digest, thread, world_.gpu(), *this);
  }

  void add_stream(Digest& digest, Index stream) {
    const auto& [kind, priority, sms] = plan_.streams[stream].traits;
    digest.add(kind, priority, sms.first, sms.count, world_.lifetimes().has_stream(stream));
    const model::Gpu& gpu = world_.gpu();
    gpu.add_stream(digest, stream, *this);
    if (!gpu.has_begun(stream)) return;
    if (const Op& op = *gpu.task_of(stream).op; op.kind == OpKind::callback)
      add_position(digest, plan_.lanes[op.lane].callback_actor);
  }

  void add_object(Digest& digest, Index object) {
    const auto [kind, index] = shapes_.objects[object];
    switch (kind) {
      case Kind::stream: add_stream(digest, index); break;
      case Kind::flag: digest.add(world_.counter(index)); break;
      case Kind::buffer:
        digest.add(world_.counter(counter_of_buffer(plan_, index)), world_.lifetimes().has_buffer(index));
        world_.ordered_memory().add_buffer(digest, index, world_.gpu(), *this);
        break;
      case Kind::event: world_.gpu().add_marks(digest, world_.api().marks_of(index), *this); break;
      case Kind::mutex: digest.add(world_.is_locked(index)); break;
      case Kind::barrier:
        if (is_naming_) digest.add(arrivals_at(plan_.barriers[index]));
        break;
    }
  }

  [[nodiscard]] Digest arrivals_at(const Plan::Barrier& barrier) const {
    Digest all;
    for (const Index party : barrier.parties) {
      Digest one;
      one.add(names_[plan_.streams.size() + party], world_.counter(party));
      all.include(one);
    }
    return all;
  }

  std::uint64_t name(Index object) {
    if (!is_naming_) return 0;
    if (names_[object] == no_index) {
      names_[object] = named_.size();
      named_.push_back(object);
    }
    return names_[object];
  }

  [[nodiscard]] std::uint64_t name_of_stream(Index stream) const override {
    return is_naming_ ? names_[stream] : 0;
  }

  void add_work(Digest& digest, const Request& work) override {
    const Shapes::Piece& piece = shapes_.ops[work.op->id];
    digest.add(piece.shape);
    if (piece.counts) digest.add(world_.ordinal_of(work));
    for (const Index object : piece.objects) {
      const auto [kind, index] = shapes_.objects[object];
      digest.add(is_naming_ || kind != Kind::flag ? name(object) : world_.counter(index));
    }
  }

  const World& world_;
  const Plan& plan_;
  const Shapes& shapes_;
  bool is_naming_ = false;
  /// By object.
  std::vector<Index> names_;
  std::vector<Index> named_;
};

}  // namespace

Digest plain_digest(const World& world) {
  const Plan& plan = world.plan();
  PlanNumbering naming;
  Digest digest;
  for (Index stream = 0; stream < plan.streams.size(); ++stream) {
    world.gpu().add_stream(digest, stream, naming);
    digest.add(world.lifetimes().has_stream(stream));
  }
  for (Index actor = 0; actor < plan.actors; ++actor)
    digest.add(world.actor(actor).routine, world.actor(actor).place, world.actor(actor).stage);
  for (Index thread = 0; thread < plan.threads.size(); ++thread)
    world.api().add_caller(digest, thread, world.gpu(), naming);
  for (Index event = 0; event < plan.events.size(); ++event)
    world.gpu().add_marks(digest, world.api().marks_of(event), naming);
  for (Index buffer = 0; buffer < plan.buffers.size(); ++buffer) {
    digest.add(world.lifetimes().has_buffer(buffer));
    world.ordered_memory().add_buffer(digest, buffer, world.gpu(), naming);
  }
  // The counters and the mutexes follow from the steps done and the work still pending.
  for (Index op = 0; op < plan.ops.size(); ++op) digest.add(world.executions(op));
  add_shared(digest, world, naming);
  world.gpu().add_placement(digest, naming);
  return digest;
}

Digest symmetric_digest(const World& world, const Shapes& shapes, bool with_placement) {
  return Renamer(world, shapes).digest(with_placement);
}

}  // namespace streamjam::explore
