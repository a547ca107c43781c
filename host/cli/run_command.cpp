

#include <algorithm>

#include <iostream>
#include <utility>

#include "common/input/yaml.hpp"
#include "common/limits.hpp"
#include "common/text/format.hpp"
#include "common/write_file.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/json_report.hpp"
#include "host/report/text_report.hpp"

namespace streamjam {
namespace {

RunOptions options_of(const RunCommand& command) {
  RunOptions options = command.options;
  options.records_timeline = command.files.need_timelines();
  if (!options.explore) return options;
  options.explore->keep_going = [next = Clock::now() + std::chrono::seconds(1)](std::uint64_t states) {
    if (Clock::now() > next && states > 0) show_progress(text("searching: {} states", states));
    return true;
  };
  return options;
}

class Batch {
 public:
  explicit Batch(const RunCommand& command)
      : command_(command), runner_(options_of(command), interruptible_launcher()) {}

  int run() {
    const auto scenarios = load_all();
    catch_interrupts();
    for (const Scenario& scenario : scenarios) {
      if (caught_signal() == 0) run_one(scenario);
    }
    const auto failed =
        std::ranges::count_if(results_, [](const Result& result) { return !result.passed(); });
    if (command_.format == Format::json) {
      print(json_report(results_, refusals_));
    } else if (!results_.empty() && results_.size() + refusals_.size() > 1) {
      print(text("\n{} passed, {} failed{}\n", std::ssize(results_) - failed, failed,
                 refusals_.empty() ? "" : text(", {} not run", refusals_.size())));
    }
    attempt([&] { command_.files.write(results_, refusals_); });
    if (caught_signal() != 0) return exit_status::interrupted + caught_signal();
    if (has_bad_input_) return exit_status::bad_input;
    const auto undecided = std::ranges::count_if(results_, [](const Result& result) {
      return !result.passed() && result.outcome.finding.verdict == Verdict::inconclusive;
    });
    if (failed > 0) return failed > undecided ? exit_status::unexpected : exit_status::inconclusive;
    return cannot_run_ ? exit_status::cannot_run_here : exit_status::as_expected;
  }

 private:
  /// Returns whether `action` went through. One bad file does not keep the others from running.
  bool attempt(const std::function<void()>& action) {
    try {
      action();
      return true;
    } catch (const InputError& error) {
      has_bad_input_ = true;
      print_refusal(refusals_.emplace_back(Refusal{error.file, error.position, error.what()}));
      return false;
    }
  }

  std::vector<Scenario> load_all() {
    std::vector<Scenario> scenarios;
    if (!command_.replay.empty() && !attempt([&] { replay_ = Replay::load(command_.replay); })) return {};
    if (replay_ && command_.references.empty()) scenarios.push_back(replay_->scenario());
    for (const auto& reference : command_.references) {
      attempt([&] {
        for (const auto& file : expand_folder(reference))
          attempt([&] { scenarios.push_back(load_scenario(file)); });
      });
    }
    return scenarios.empty() || attempt([&] { check_flags(scenarios); }) ? scenarios
                                                                         : std::vector<Scenario>();
  }

  void check_flags(const std::vector<Scenario>& scenarios) const {
    for (const auto& [flag, file] : {std::pair{"--replay", command_.replay},
                                     {"--save-replay", command_.save_replay},
                                     {"--output", command_.output}}) {
      if (!file.empty() && scenarios.size() > 1)
        throw InputError(text("{} is for one scenario, and there are {}", flag, scenarios.size()));
    }
    std::vector<std::string> inputs{command_.replay, command_.options.profile};
    for (const Scenario& scenario : scenarios) inputs.push_back(scenario.file);
    command_.files.check(inputs, {command_.save_replay, command_.output});
    Words known;
    for (const Scenario& scenario : scenarios) {
      if (const Node* params = scenario.root.find("params")) {
        for (const Node& param : params->children) known.emplace_back(param.key);
      }
    }
    for (const auto& [param, value] : command_.options.params) {
      if (std::ranges::count(known, param) == 0)
        throw InputError("--set: " + unknown("parameter", param, known));
    }
  }

  void save_files(const Scenario& scenario, Result& result) const {
    if (result.shrunk && !command_.output.empty())
      write_file(command_.output, write_yaml(result.shrunk->scenario.root));
    if (!result.exploration || (command_.save_replay.empty() && command_.output.empty())) return;
    if (result.exploration->steps.empty())
      std::cerr << "streamjam: nothing was found to go wrong, so no file was written.\n";
    if (command_.save_replay.empty() || result.exploration->steps.empty()) return;
    if (!result.replay) {
      throw InputError(result.exploration->steps_left_out == 0
                           ? "no replay was saved: nothing can force a GPU to do no more than it must"
                           : text("no replay was saved: the schedule is over the limit of {} steps; make the "
                                  "loops shorter, or see --shrink",
                                  limits::schedule_steps));
    }
    write_file(command_.save_replay, result.replay->document());
    result.replay_command = runner_.replay_command(scenario, result, command_.save_replay);
  }

  void run_one(const Scenario& scenario) {
    try {
      if (!attempt([&] { results_.push_back(runner_.run(scenario, replay_ ? &*replay_ : nullptr)); })) return;
      show_progress("");
      attempt([&] { save_files(scenario, results_.back()); });
    } catch (const CannotRunHere& error) {
      if (caught_signal() != 0) return;
      refusals_.push_back({.file = scenario.file, .message = error.what()});
      if (!std::exchange(cannot_run_, true))
        print_refusal({.message = text("{}; --engine model needs no GPU", error.what())});
      return;
    }
    if (const auto reason = runner_.reason_for_model(); results_.size() == 1 && !reason.empty()) {
      std::cerr << text("streamjam: {}, so the engine is the model. Its figures are not measurements.\n",
                        reason);
    }
    if (command_.format == Format::text) {
      print((results_.size() > 1 ? "\n" : "") + text_report(results_.back(), command_.with_pending));
    }
  }

  const RunCommand& command_;
  Runner runner_;
  std::optional<Replay> replay_;
  std::vector<Result> results_;
  std::vector<Refusal> refusals_;
  bool has_bad_input_ = false;
  bool cannot_run_ = false;
};

}  // namespace

int run_scenarios(const RunCommand& command) {
  if (command.references.empty() && command.replay.empty()) throw InputError("FILE is required; see --help");
  log::configure(command.options.log);
  if (!command.options.profile.empty()) load_profile(command.options.profile);
  return Batch(command).run();
}

}  // namespace streamjam
