#include <algorithm>
#include <iostream>

#include "common/input/yaml.hpp"
#include "common/output/write_file.hpp"
#include "common/text/format.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/in_order.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/json_report.hpp"
#include "host/report/validation_report.hpp"
#include "host/validate/generator.hpp"

namespace streamjam {
namespace {

class Validation {
 public:
  explicit Validation(const ValidateCommand& command) : command_(command), options_(command.run.options) {
    options_.engine = options_.engine.value_or(Engine::cuda);
    options_.inherits_variables = false;
    CommandFiles files{.inputs = {options_.profile}, .log = options_.log.file};
    for (const auto& reference : command.run.references) {
      for (const auto& file : expand_folder(reference))
        files.add_scenario(file, given_.emplace_back(load_scenario(file)));
    }
    guard_ = files.prepare();
    log::configure(options_.log);
    if (!command.run.output.empty()) make_folder(command.run.output);
    part_ = command.run.shard.part_of(given_.empty() ? command.count : given_.size());
  }

  /// Returns a comparison for each scenario, in order. After an interrupt, returns those that were finished.
  std::vector<Comparison> run() {
    std::vector<Validator> validators(command_.run.jobs, Validator(options_, interruptible_launcher()));
    try {
      for_each_in_order(part_.count, validators.size(), [&](Index worker, Index item) -> Delivery {
        return caught_signal() == 0 ? compare(validators[worker], scenario_at(part_.first + item))
                                    : Delivery();
      });
    } catch (...) {
      if (caught_signal() == 0) throw;
    }
    show_progress("");
    return done_;
  }

  /// Whether a file that the user named was skipped, or all generated scenarios were. Those are only a
  /// sample.
  [[nodiscard]] bool is_incomplete() const { return has_skipped_ && (!given_.empty() || done_.empty()); }

 private:
  Delivery compare(Validator& validator, const Scenario& scenario) {
    try {
      Comparison comparison = validator.compare(scenario);
      if (caught_signal() != 0) return {};
      return [this, done = std::move(comparison)]() mutable { note(std::move(done)); };
    } catch (const CannotRunHere& error) {
      if (!error.lacks_feature) throw;
      return [this, notice = text("streamjam: skipping {}: {}\n", printable(scenario.file), error.what())] {
        has_skipped_ = true;
        show_progress("");
        std::cerr << notice;
      };
    }
  }

  [[nodiscard]] Scenario scenario_at(Index index) const {
    if (!given_.empty()) return given_[index];
    const auto seed = options_.pool.seed + index;
    return make_scenario(
        parse_yaml(generate_scenario(seed, command_.family)),
        text("{}-{}.yaml", command_.family == Family::services ? "service" : "generated", seed));
  }

  void note(Comparison comparison) {
    if (comparison.agreement != Agreement::agrees) {
      show_progress("");
      if (command_.run.format == Format::text) print(text_report(comparison));
      if (!command_.run.output.empty()) {
        const Scenario& smallest = comparison.shrunk ? comparison.shrunk->scenario : comparison.scenario;
        const auto name = std::filesystem::path(comparison.scenario.file).filename();
        write_file(guard_.add_output_like(make_folder(command_.run.output) / name),
                   write_yaml(smallest.root));
      }
    }
    comparison.checked.replay.reset();
    done_.push_back(std::move(comparison));
    show_progress(text("compared {} of {} scenarios", done_.size(), part_.count));
  }

  const ValidateCommand& command_;
  RunOptions options_;
  std::vector<Scenario> given_;
  Shard::Part part_;
  OverwriteGuard guard_;
  std::vector<Comparison> done_;
  bool has_skipped_ = false;
};

}  // namespace

int validate_model(const ValidateCommand& command) {
  Validation validation(command);
  catch_interrupts();
  const auto comparisons = validation.run();
  if (comparisons.empty() && caught_signal() != 0) throw Interrupted();
  if (command.run.format == Format::json) {
    print(json_report(comparisons));
  } else {
    print(comparisons.empty() && !validation.is_incomplete() ? command.run.shard.idle_in_words()
                                                             : text_report(comparisons));
  }
  if (caught_signal() != 0) return exit_status::interrupted + caught_signal();
  if (std::ranges::any_of(comparisons, &Comparison::disagrees)) return exit_status::unexpected;
  if (Tally(comparisons).of(Agreement::undecided) > 0) return exit_status::inconclusive;
  return validation.is_incomplete() ? exit_status::cannot_run_here : exit_status::as_expected;
}

}  // namespace streamjam
