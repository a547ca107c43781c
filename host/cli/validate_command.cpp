#include <atomic>
#include <future>
#include <mutex>

#include "common/input/yaml.hpp"
#include "common/text/format.hpp"
#include "common/write_file.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/terminal.hpp"
#include "host/report/json_report.hpp"
#include "host/report/validation_report.hpp"
#include "host/validate/generator.hpp"

namespace streamjam {
namespace {

class Study {
 public:
  explicit Study(const ValidateCommand& command) : command_(command), options_(command.run.options) {
    options_.engine = options_.engine.value_or(Engine::cuda);
    options_.inherits_variables = false;
    for (const auto& reference : command.run.references) {
      for (const auto& file : expand_folder(reference)) given_.push_back(load_scenario(file));
    }
    if (!command.run.output.empty()) make_folder(command.run.output);
  }

  /// In their order. After an interrupt, those that were finished.
  std::vector<Comparison> run() {
    std::vector<std::future<void>> workers(command_.jobs);
    for (auto& worker : workers) worker = std::async(std::launch::async, [this] { work(); });
    for (auto& worker : workers) worker.get();
    show_progress("");
    std::vector<Comparison> comparisons;
    comparisons.reserve(done_.size());
    for (auto& [index, comparison] : done_) comparisons.push_back(std::move(comparison));
    return comparisons;
  }

 private:
  [[nodiscard]] Index size() const { return given_.empty() ? command_.count : given_.size(); }

  [[nodiscard]] Scenario scenario_at(Index index) const {
    if (!given_.empty()) return given_[index];
    const auto seed = options_.pool.seed + index;
    return make_scenario(parse_yaml(generate_scenario(seed)), text("generated-{}.yaml", seed));
  }

  void work() {
    Validator validator(options_, interruptible_launcher());
    try {
      for (Index index = next_++; index < size() && caught_signal() == 0; index = next_++) {
        Comparison comparison = validator.compare(scenario_at(index));
        if (caught_signal() == 0) note(index, std::move(comparison));
      }
    } catch (...) {
      next_ = size();
      if (caught_signal() == 0) throw;
    }
  }

  void note(Index index, Comparison comparison) {
    const std::scoped_lock lock(mutex_);
    if (comparison.agreement != Agreement::agrees) {
      show_progress("");
      if (command_.run.format == Format::text) print(text_report(comparison));
      if (!command_.run.output.empty()) {
        const Scenario& smallest = comparison.shrunk ? comparison.shrunk->scenario : comparison.scenario;
        write_file(
            make_folder(command_.run.output) / std::filesystem::path(comparison.scenario.file).filename(),
            write_yaml(smallest.root));
      }
    }
    comparison.checked.replay.reset();
    done_.emplace(index, std::move(comparison));
    show_progress(text("compared {} of {} scenarios", done_.size(), size()));
  }

  const ValidateCommand& command_;
  RunOptions options_;
  std::vector<Scenario> given_;
  std::atomic<Index> next_ = 0;
  std::mutex mutex_;
  std::map<Index, Comparison> done_;
};

}  // namespace

int validate_model(const ValidateCommand& command) {
  log::configure(command.run.options.log);
  Study study(command);
  catch_interrupts();
  const auto comparisons = study.run();
  if (comparisons.empty()) throw Interrupted();
  print(command.run.format == Format::json ? json_report(comparisons) : text_report(comparisons));
  if (caught_signal() != 0) return exit_status::interrupted + caught_signal();
  if (std::ranges::any_of(comparisons, &Comparison::disagrees)) return exit_status::unexpected;
  return Tally(comparisons).of(Agreement::undecided) > 0 ? exit_status::inconclusive
                                                         : exit_status::as_expected;
}

}  // namespace streamjam
