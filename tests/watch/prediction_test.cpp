// Prediction as a function of dependencies: of generated programs, whose every order can be searched, and of
// programs that ran on a GPU.

#include <random>

#include "host/analysis/predict/cycles.hpp"
#include "tests/watch/dependencies_json.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using watched::Dependency;
using watched::DependencyKind;
using watched::Id;

struct LockStep {
  enum class Kind : std::uint8_t { write, read, release, make, join };

  Kind kind;
  /// A lock or a thread.
  Id object;
};

/// Thread 0 makes the others.
using LockProgram = std::vector<std::vector<LockStep>>;

class LockProgramMaker {
 public:
  LockProgramMaker(std::uint64_t seed, bool joins_under_locks)
      : random_(seed), joins_under_locks_(joins_under_locks) {}

  LockProgram make() {
    LockProgram program(3 + (random_() % 2));
    std::vector<Id> running;
    for (Id thread = 1; thread < program.size(); ++thread) {
      for (auto nests = 1 + (random_() % 2); nests > 0; --nests) nest(program[thread]);
      program[0].push_back({LockStep::Kind::make, thread});
      running.push_back(thread);
      if (random_() % 3 == 0) nest(program[0]);
      if (random_() % 3 != 0) continue;
      std::ranges::shuffle(running, random_);
      const LockStep join{LockStep::Kind::join, running.back()};
      running.pop_back();
      joins_under_locks_ ? nest(program[0], join) : program[0].push_back(join);
    }
    return program;
  }

 private:
  void nest(std::vector<LockStep>& steps, std::optional<LockStep> innermost = {}) {
    std::vector<Id> locks{0, 1, 2, 3, 4};
    std::ranges::shuffle(locks, random_);
    locks.resize(1 + (random_() % 3));
    for (const Id lock : locks)
      steps.push_back({random_() % 4 == 0 ? LockStep::Kind::read : LockStep::Kind::write, lock});
    if (innermost) steps.push_back(*innermost);
    for (; !locks.empty(); locks.pop_back()) steps.push_back({LockStep::Kind::release, locks.back()});
  }

  std::mt19937_64 random_;
  bool joins_under_locks_;
};

/// Every order of a program's steps. A state is how far each thread has got.
class LockOrders {
 public:
  using State = std::vector<Index>;

  explicit LockOrders(const LockProgram& program) : program_(program) { visit(State(program.size())); }

  bool can_deadlock = false;
  /// The threads of the steps of one order that runs to the end, if there is any.
  std::vector<Id> passing;

 private:
  [[nodiscard]] std::span<const LockStep> done_by(Index thread, const State& state) const {
    return std::span(program_[thread]).first(state[thread]);
  }

  [[nodiscard]] bool keeps_out(Index thread, LockStep wanted, const State& state) const {
    bool keeps = false;
    for (const auto [kind, object] : done_by(thread, state)) {
      if (object != wanted.object || kind == LockStep::Kind::make || kind == LockStep::Kind::join) continue;
      keeps = kind == LockStep::Kind::write ||
              (kind == LockStep::Kind::read && wanted.kind == LockStep::Kind::write);
    }
    return keeps;
  }

  [[nodiscard]] bool can_step(Id thread, const State& state) const {
    const auto makes_it = [&](LockStep step) {
      return step.kind == LockStep::Kind::make && step.object == thread;
    };
    if (state[thread] == program_[thread].size() ||
        (thread != 0 && std::ranges::none_of(done_by(0, state), makes_it)))
      return false;
    const LockStep step = program_[thread][state[thread]];
    if (step.kind == LockStep::Kind::join) return state[step.object] == program_[step.object].size();
    if (step.kind == LockStep::Kind::release || step.kind == LockStep::Kind::make) return true;
    for (Index other = 0; other < state.size(); ++other) {
      if (keeps_out(other, step, state)) return false;
    }
    return true;
  }

  void visit(State state) {
    if (!seen_.insert(state).second) return;
    bool has_moved = false;
    bool has_ended = true;
    for (Id thread = 0; thread < state.size(); ++thread) {
      has_ended = has_ended && state[thread] == program_[thread].size();
      if (!can_step(thread, state)) continue;
      has_moved = true;
      ++state[thread];
      path_.push_back(thread);
      visit(state);
      path_.pop_back();
      --state[thread];
    }
    if (has_ended) passing = path_;
    can_deadlock = can_deadlock || (!has_moved && !has_ended);
  }

  const LockProgram& program_;
  std::set<State> seen_;
  std::vector<Id> path_;
};

/// What the hooks would write for that order.
watched::Dependencies dependencies_of(const LockProgram& program, const std::vector<Id>& order) {
  watched::Dependencies dependencies;
  std::vector<Index> next(program.size());
  std::vector<std::vector<Dependency::Held>> held(program.size());
  for (const Id thread : order) {
    const auto add = [&](DependencyKind kind, WaitKind wait, Id object) {
      const auto number = static_cast<Id>(dependencies.all.size());
      Dependency& step = dependencies.all.emplace_back(Dependency{.time = number + 1,
                                                                  .object = object,
                                                                  .site = number,
                                                                  .thread = thread,
                                                                  .kind = kind,
                                                                  .wait = wait});
      std::ranges::copy(held[thread], step.held.begin());
      return number;
    };
    const auto [kind, object] = program[thread][next[thread]++];
    if (kind == LockStep::Kind::release) {
      held[thread].pop_back();
    } else if (kind == LockStep::Kind::make) {
      add(DependencyKind::made_thread, {}, object);
    } else if (kind == LockStep::Kind::join) {
      add(DependencyKind::wait, WaitKind::join, object);
      add(DependencyKind::joined_thread, {}, object);
    } else {
      const WaitKind wait = kind == LockStep::Kind::read ? WaitKind::read_lock : WaitKind::write_lock;
      held[thread].push_back({add(DependencyKind::lock, wait, object + 1)});
    }
  }
  return dependencies;
}

std::vector<watched::Cycle> cycles_in(const watched::Dependencies& dependencies) {
  static const Rules rules(load_profile(std::string(default_profile)), {});
  watched::Cycles cycles = find_cycles(dependencies, rules);
  std::erase_if(cycles.found, [](const watched::Cycle& cycle) { return cycle.is_doubtful; });
  return cycles.found;
}

TEST(Prediction, AgreesWithASearchOfEveryOrder) {
  constexpr int programs = 600;
  int deadlocks = 0;
  for (int seed = 0; seed < programs; ++seed) {
    const LockProgram program = LockProgramMaker(seed, false).make();
    const LockOrders orders(program);
    ASSERT_EQ(!cycles_in(dependencies_of(program, orders.passing)).empty(), orders.can_deadlock)
        << "seed " << seed;
    deadlocks += orders.can_deadlock ? 1 : 0;
  }
  EXPECT_GT(deadlocks, programs / 10);
  EXPECT_LT(deadlocks, programs * 9 / 10);
}

TEST(Prediction, MissesNoDeadlockOfAJoinUnderALock) {
  int deadlocks = 0;
  for (int seed = 0; seed < 600; ++seed) {
    const LockProgram program = LockProgramMaker(seed, true).make();
    const LockOrders orders(program);
    if (!orders.can_deadlock || orders.passing.empty()) continue;
    ASSERT_FALSE(cycles_in(dependencies_of(program, orders.passing)).empty()) << "seed " << seed;
    ++deadlocks;
  }
  EXPECT_GT(deadlocks, 100);
}

}  // namespace
}  // namespace streamjam::testing
