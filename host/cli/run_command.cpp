#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <set>
#include <utility>

#include "common/base/limits.hpp"
#include "common/input/yaml.hpp"
#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/cli/agenda.hpp"
#include "host/cli/in_order.hpp"
#include "host/cli/run_program.hpp"
#include "host/cli/terminal.hpp"
#include "host/harness/watchdog/failures.hpp"
#include "host/report/exploration_report.hpp"
#include "host/report/json_report.hpp"
#include "host/report/text_report.hpp"

namespace streamjam {
namespace {

RunOptions options_of(const RunCommand& command, Shard::Part tries) {
  RunOptions options = command.options;
  options.records_timeline = command.files.need_timelines();
  options.pool.seed += tries.first;
  options.tries = tries.count;
  if (!options.explore || command.jobs > 1) return options;
  options.explore->keep_going = [budget = options.explore->time_budget](const SearchProgress& progress) {
    if (progress.elapsed > std::chrono::seconds(1)) show_progress(progress_in_words(progress, budget));
    return true;
  };
  return options;
}

class Batch {
 public:
  // At most one job runs on each CPU. A search has a time budget, so sharing a CPU could change its result.
  explicit Batch(const RunCommand& command)
      : command_(command),
        agenda_(agenda_of(command)),
        runners_(std::min<Index>(command.jobs, usable_cpus())) {
    suite_.name = command.options.explore ? "streamjam check" : "streamjam run";
    if (command.shard.total > 1)
      suite_.name += text(", shard {}/{}", command.shard.number, command.shard.total);
  }

  int run() {
    for (const Refusal& refusal : agenda_.refusals) refuse(refusal);
    catch_interrupts();
    for_each_in_order(agenda_.items.size(), runners_.size(), [&](Index worker, Index item) {
      return caught_signal() == 0 ? run_one(worker, agenda_.items[item]) : Delivery();
    });
    show_progress("");
    const auto failed =
        std::ranges::count_if(results_, [](const Result& result) { return !result.passed(); });
    if (command_.format == Format::json) {
      print(json_report(results_, refusals_));
    } else if (agenda_.items.empty() && refusals_.empty()) {
      print(command_.shard.idle_in_words());
    } else if (const auto not_run = refusals_.size() - files_not_saved_;
               !results_.empty() && results_.size() + not_run > 1) {
      print(text("\n{} passed, {} failed{}\n", std::ssize(results_) - failed, failed,
                 not_run == 0 ? "" : text(", {} not run", not_run)));
    }
    if (agenda_.may_write_files) try_saving([&] { command_.files.write(results_, refusals_, suite_); });
    if (agenda_.may_write_files) warn_of_earlier_files();
    if (caught_signal() != 0) return exit_status::interrupted + caught_signal();
    if (has_bad_input_) return exit_status::bad_input;
    const auto undecided = std::ranges::count_if(results_, [](const Result& result) {
      return !result.passed() && result.outcome.finding.verdict == Verdict::inconclusive;
    });
    if (failed > 0) return failed > undecided ? exit_status::unexpected : exit_status::inconclusive;
    return cannot_run_ ? exit_status::cannot_run_here : exit_status::as_expected;
  }

 private:
  /// One bad file does not keep the others from running.
  void refuse(const Refusal& refusal) {
    has_bad_input_ = true;
    suite_.cases.push_back(refused_case(refusal));
    print_refusal(refusals_.emplace_back(refusal));
  }

  void warn_of_earlier_files() const {
    for (const auto& path : {command_.save_replay, command_.output}) {
      if (std::error_code ignored;
          !saved_.contains(path) && std::filesystem::exists(path, ignored) && !is_written_in_place(path))
        std::cerr << text("streamjam: '{}' was not replaced, so it is not from this check.\n",
                          printable(path));
    }
  }

  void save(const std::string& path, const std::string& content) {
    write_file(path, content);
    saved_.insert(path);
  }

  void try_saving(const std::function<void()>& action) {
    const auto refusal = refusal_of(action);
    if (!refusal) return;
    refuse(*refusal);
    ++files_not_saved_;
  }

  /// Several workers run this at the same time. Only the delivery that it returns may change the batch.
  Delivery run_one(Index worker, const Agenda::Item& item) {
    Runner& runner = runners_[worker]
                         .try_emplace(item.tries, options_of(command_, item.tries), interruptible_launcher())
                         .first->second;
    try {
      Result result;
      if (const auto refusal = refusal_of(
              [&] { result = runner.run(item.scenario, agenda_.replay ? &*agenda_.replay : nullptr); }))
        return [this, refused = *refusal] { refuse(refused); };
      return [this, &item, runner, done = std::move(result)]() mutable {
        report(runner, item.scenario, std::move(done));
      };
    } catch (const CannotRunHere& error) {
      if (caught_signal() != 0) return {};
      return [this, &item, error] { skip(item.scenario, error); };
    }
  }

  void skip(const Scenario& scenario, const CannotRunHere& error) {
    refusals_.push_back({.file = scenario.file, .message = error.what()});
    suite_.cases.push_back(case_not_run(scenario.name, scenario.file, error));
    if (error.lacks_feature) {
      print_refusal(refusals_.back());
    } else if (!cannot_run_) {
      print_refusal({.message = text("{}; --engine model needs no GPU", error.what())});
    }
    cannot_run_ = true;
  }

  void report(const Runner& runner, const Scenario& scenario, Result done) {
    show_progress("");
    Result& result = results_.emplace_back(std::move(done));
    try_saving([&] { save_files(runner, scenario, result); });
    if (!command_.files.junit.empty()) suite_.cases.push_back(case_of(result));
    if (const auto reason = runner.reason_for_model(); results_.size() == 1 && !reason.empty())
      std::cerr << model_notice(reason);
    if (command_.format == Format::text) {
      print((results_.size() > 1 ? "\n" : "") +
            coloured_for(STDOUT_FILENO, text_report(result, command_.with_pending)));
    }
    if (command_.jobs > 1)
      show_progress(text("checked {} of {} scenarios", results_.size(), agenda_.items.size()));
  }

  void save_files(const Runner& runner, const Scenario& scenario, Result& result) {
    if (result.shrunk && !command_.output.empty())
      save(command_.output, write_yaml(result.shrunk->scenario.root));
    if (!result.exploration || (command_.save_replay.empty() && command_.output.empty())) return;
    if (result.exploration->steps.empty())
      std::cerr << "streamjam: nothing was found to go wrong, so no file was written.\n";
    if (command_.save_replay.empty() || result.exploration->steps.empty()) return;
    if (result.outcome.finding.error_name() == unordered_lifetime)
      throw InputError("no replay was saved: a run cannot see when a stream allocates or frees memory");
    if (!result.replay) {
      throw InputError(result.exploration->steps_left_out == 0
                           ? "no replay was saved: this schedule needs the GPU to hold back work that it "
                             "could run, and a replay cannot force that"
                           : text("no replay was saved: the schedule is over the limit of {} steps; make the "
                                  "loops shorter, or see --shrink",
                                  limits::schedule_steps));
    }
    save(command_.save_replay, result.replay->document());
    result.replay_command = runner.replay_command(scenario, result, command_.save_replay);
  }

  const RunCommand& command_;
  Agenda agenda_;
  /// Each worker's runners. They are reused because a new runner looks for the GPU again, which is slow.
  std::vector<std::map<Shard::Part, Runner>> runners_;
  std::vector<Result> results_;
  std::vector<Refusal> refusals_;
  /// How many of the refusals are of a file to be written, and not of a scenario.
  Index files_not_saved_ = 0;
  TestSuite suite_;
  std::set<std::string> saved_;
  bool has_bad_input_ = false;
  bool cannot_run_ = false;
};

}  // namespace

int run_scenarios(const RunCommand& command) {
  if (!command.program.empty()) return provoke_program(command);
  if (!command.options.explore && (!command.report.empty() || !command.save_replay.empty() ||
                                   !command.suppressions.empty() || !command.kernels.empty())) {
    empty_reports(command);
    throw InputError(
        "--report, --save-replay, --suppressions and --kernels need a program, as in 'streamjam run -- "
        "./app'");
  }
  if (command.references.empty() && command.replay.empty()) {
    empty_reports(command);
    throw InputError("FILE is required; see --help");
  }
  return Batch(command).run();
}

}  // namespace streamjam
