#include "host/steer/tries.hpp"

#include "host/steer/shared_holds.hpp"
#include "host/watch/trial_streams.hpp"

namespace streamjam::steer {
namespace {

using namespace std::chrono_literals;

void judge(Try& attempt) {
  const Watched& all = attempt.watched;
  const auto find = [&](Verdict verdict) {
    const auto report = std::ranges::find(all.processes, verdict,
                                          [](const ProcessReport& each) { return each.finding.verdict; });
    if (report == all.processes.end()) return false;
    attempt.verdict = verdict;
    attempt.causes = report->finding.causes;
    return true;
  };
  // A program that the model has failed may go wrong for that reason alone.
  if (std::ranges::any_of(all.processes, has_left_the_model) || all.is_off_the_model) return;
  if (find(Verdict::deadlock) || find(Verdict::stall) || find(Verdict::error)) return;
  if (all.status.value_or(0) != 0) {
    attempt.verdict = Verdict::error;
  } else if (all.status && all.problems.empty() && !find(Verdict::inconclusive)) {
    attempt.verdict = Verdict::completes;
  }
}

/// Signals stay blocked between two tries.
void throw_if_told_to_end() {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    if (sigismember(&pending, signal) == 1) throw Interruption{signal};
  }
}

}  // namespace

bool Try::has_reached_its_order() const {
  return std::ranges::equal(aim.holds, outcomes, [](const Hold& hold, HoldOutcome outcome) {
    return hold.until ? outcome.meetings > 0 : outcome.times > 0;
  });
}

Holds Try::holds_that_held() const {
  Holds held;
  for (Index index = 0; index < outcomes.size(); ++index) {
    if (outcomes[index].times == 0) continue;
    Hold& hold = held.emplace_back(aim.holds[index]);
    if (outcomes[index].meetings > 0) continue;
    hold.until.reset();
    hold.lingers = false;
  }
  return held;
}

ProgramOptions Tries::options_for(const Variables& variables) const {
  ProgramOptions options = options_.program;
  options.kills = options.must_attach = true;
  options.history = watched::HistoryDetail::sampled;
  for (const auto& [name, value] : variables) options.variables[name] = value;
  if (options.model) options.model->seed = gpu_seed_;
  if (!plain_time_) return options;
  if (!options_.has_timeout)
    options.timeout =
        std::min<Duration>(options.timeout, std::chrono::ceil<std::chrono::seconds>(1s + (2 * *plain_time_)));
  // A thread that spins on a variable is in no wait, so only this ends such a hang.
  if (!options.deadline)
    options.deadline = std::chrono::ceil<std::chrono::seconds>((10 * *plain_time_) + options.timeout + 10s);
  return options;
}

Try Tries::run(const Aim& aim, const Variables& variables) {
  constexpr std::size_t most_output = 8192;
  throw_if_told_to_end();
  Try attempt{.number = finished_ + 1, .aim = aim, .gpu_seed = gpu_seed_};
  if (options_.on_try) options_.on_try(attempt.number, aim);
  const SharedHolds holds(aim.holds, survey_);
  const TrialStreams streams;
  ProgramOptions options = options_for(variables);
  options.variables[watched::steering_variable] = holds.path();
  options.trial = Trial{streams.descriptors(), &symbols_, [&] { return holds.held_at(); }};
  options.trial->patience = options_.program.timeout;

  const auto began = Clock::now();
  std::vector<Course> courses;
  const WatchListeners listeners{
      .on_news = [](const auto&...) {},
      .on_pause = [](const auto&) {},
      .on_state = [](const auto&) {},
      .on_notice = [](const auto&) {},
      .on_history =
          [&](watched::History& history, watched::Observer& observer, const ProcessReport& report) {
            const auto now = Clock::now();
            courses.push_back(survey_.add(history, observer, report));
            attempt.elapsed -= Clock::now() - now;
          }};
  attempt.watched = watch_program(options, listeners);
  if (attempt.watched.interruption != 0) throw Interruption{attempt.watched.interruption};
  ++finished_;
  attempt.elapsed += Clock::now() - began;
  attempt.outcomes = holds.outcomes();
  attempt.output = streams.output(most_output);
  judge(attempt);
  if (attempt.verdict != Verdict::completes) return attempt;
  if (!plain_time_) plain_time_ = attempt.elapsed;
  for (const Course& course : courses)
    std::ranges::move(aims_from(course, options.profile), std::back_inserter(attempt.aims));
  return attempt;
}

}  // namespace streamjam::steer
