#include "host/steer/provoke.hpp"

#include <ranges>

#include "common/text/format.hpp"
#include "host/steer/planner.hpp"

namespace streamjam::steer {
namespace {

/// The CUDA variables of the first process that started CUDA.
Environment environment_of(const Try& attempt) {
  const auto& processes = attempt.watched.processes;
  const auto first =
      std::ranges::find_if(processes, [](const ProcessReport& each) { return each.has_started_cuda; });
  return first != processes.end() ? first->environment : Environment();
}

/// An aimed try mostly keeps the first try's times for the GPU's work, since it was planned from those.
std::uint64_t gpu_seed_for(const Aim& aim, std::uint64_t number, std::uint64_t seed) {
  constexpr std::uint64_t seeds_apart = 1'000'003;
  const bool is_unaimed = aim.reason == Reason::other_site || aim.reason == Reason::at_random;
  return is_unaimed || number % 4 == 0 ? ((seed * seeds_apart) + number) % SavedHolds::gpu_seeds : 0;
}

/// An interpreter's script says more than its own name.
std::string name_of_program(const std::vector<std::string>& command) {
  const auto script =
      std::ranges::find_if(command, [](const std::string& word) { return word.ends_with(".py"); });
  const bool is_python = file_name(command.front()).starts_with("python") && script != command.end();
  return std::string(file_name(is_python ? *script : command.front()));
}

class Provoker {
 public:
  explicit Provoker(const ProvokeOptions& options)
      : options_(options),
        tries_(options.each),
        result_{.program = name_of_program(options.each.program.command),
                .seed = options.each.seed,
                .expected = options.expected} {}

  Provoked run() && {
    const auto began = Clock::now();
    try {
      if (options_.replay) {
        tries_.seed_gpu(options_.replay->gpu_seed);
        replay(options_.replay->holds);
      } else {
        search();
      }
      const Try& witness = result_.culprits.witness;
      if (options_.verifies_fixes && is_hang(result_.verdict) && result_.has_used_cuda)
        try_fixes(tries_, result_.culprits.holds, environment_of(witness), result_.fixes);
    } catch (const Interruption& interruption) {
      result_.interruption = interruption.signal;
      if (options_.replay && !result_.replayed) result_.tries = tries_.finished();
      if (result_.verdict == Verdict::completes) result_.verdict = Verdict::inconclusive;
    }
    for (const auto& [place, fingerprints] : tries_.survey().places())
      result_.coverage.push_back({place, held_at_[place]});
    for (Hold& hold : result_.culprits.holds) {
      note_lines_alike(hold.at);
      if (hold.until) note_lines_alike(*hold.until);
    }
    result_.elapsed = Clock::now() - began;
    return std::move(result_);
  }

 private:
  void note(const Try& attempt) {
    result_.verdict = attempt.verdict;
    result_.culprits = {attempt.has_gone_wrong() ? attempt.holds_that_held() : Holds(), attempt};
    for (const Hold& hold : attempt.holds_that_held()) ++held_at_[hold.at.place];
    for (const ProcessReport& report : attempt.watched.processes) {
      result_.has_used_cuda = result_.has_used_cuda || report.has_started_cuda;
      note_predictions(report);
    }
  }

  void note_lines_alike(Hold::Point& point) const {
    if (!point.lines_alike) point.lines_alike = tries_.survey().lines_like(point.place);
  }

  void note_predictions(ProcessReport report) {
    std::erase_if(report.warnings, [&](const Warning& warning) {
      return warning.kind != WarningKind::predicted_deadlock ||
             !warned_of_.insert(warning.prediction.lines()).second;
    });
    if (!report.warnings.empty()) result_.warned.push_back(std::move(report));
  }

  void search() {
    Planner planner(options_.tries, options_.each.seed, options_.jitter);
    while (result_.tries < options_.tries) {
      const Aim aim = planner.next();
      tries_.seed_gpu(gpu_seed_for(aim, result_.tries + 1, options_.each.seed));
      Try attempt = tries_.run(aim);
      ++result_.tries;
      ++result_.tries_by_reason[attempt.aim.reason];
      planner.learn(std::exchange(attempt.aims, {}), attempt.holds_that_held());
      planner.make_up_for_late_holds(aim, attempt.outcomes);
      note(attempt);
      if (attempt.verdict != Verdict::completes) break;
    }
    if (result_.culprits.witness.has_gone_wrong()) find_fewest_holds(tries_, result_.culprits);
  }

  void replay(const Holds& holds) {
    constexpr std::uint64_t enough = 3;
    // A run with no holds shows where their places are in this build.
    note(tries_.run({Reason::none}));
    result_.tries = result_.tries_by_reason[Reason::none] = 1;
    std::vector<HoldOutcome> outcomes(holds.size());
    Holds used = holds;
    const auto is_there = [&](const Hold& hold) { return tries_.survey().find(hold.at) != nullptr; };
    if (result_.verdict == Verdict::completes) {
      result_.verdict = Verdict::inconclusive;
      // Some places are reached only under the other holds, or only now and then.
      const std::uint64_t most =
          holds.empty() || std::ranges::any_of(holds, is_there) ? options_.tries : enough;
      Reproduction done = reproduce(tries_, holds, {}, holds.empty() ? most : enough, most);
      if (!done.last.has_gone_wrong()) try_rivals(used, done);
      note(done.last);
      result_.verdict = done.verdict();
      result_.tries += result_.tries_by_reason[Reason::replay] = done.runs;
      result_.reached = done.reached;
      outcomes = done.best;
    }
    auto& replayed = result_.replayed.emplace();
    for (Index index = 0; index < holds.size(); ++index)
      replayed.push_back(account_for(holds[index], used[index], outcomes[index]));
  }

  /// Puts each rival in the place of its point. If one goes wrong, `holds` and `done` become those of it.
  void try_rivals(Holds& holds, Reproduction& done) {
    constexpr std::size_t most_rivals = 8;
    const auto goes_wrong_elsewhere = [&](Hold::Point& point) {
      const Hold::Point saved = point;
      const auto rivals = tries_.survey().rivals_of(saved);
      for (const Place& rival : rivals | std::views::take(most_rivals)) {
        point = {rival, saved.who, saved.least_locks};
        Reproduction other = reproduce(tries_, holds, {}, 1, 2);
        done.runs += other.runs;
        if (!other.last.has_gone_wrong()) continue;
        other.runs = done.runs;
        done = std::move(other);
        return true;
      }
      point = saved;
      return false;
    };
    for (Hold& hold : holds) {
      if (goes_wrong_elsewhere(hold.at) || (hold.until && goes_wrong_elsewhere(*hold.until))) return;
    }
  }

  /// `used` is the hold as it was last tried.
  [[nodiscard]] Provoked::Replayed account_for(const Hold& hold, const Hold& used,
                                               HoldOutcome outcome) const {
    Provoked::Replayed replayed{hold, outcome};
    const auto look_for = [&](const Place& place, const Hold::Point& point) {
      const Place* now = tries_.survey().find(point);
      if (now == nullptr) {
        replayed.gone.push_back(place);
      } else if (in_words(*now) != in_words(place)) {
        replayed.moved.emplace_back(place, *now);
      }
    };
    look_for(hold.at.place, used.at);
    if (hold.until && used.until) look_for(hold.until->place, *used.until);
    return replayed;
  }

  const ProvokeOptions& options_;
  Tries tries_;
  Provoked result_;
  std::map<Place, std::uint64_t> held_at_;
  std::set<std::multiset<StackFrame>> warned_of_;
};

}  // namespace

SavedHolds Provoked::saved() const {
  return {culprits.holds, environment_of(culprits.witness), verdict, culprits.witness.gpu_seed};
}

Provoked provoke(const ProvokeOptions& options) {
  return Provoker(options).run();
}

}  // namespace streamjam::steer
