#include "host/watch/on_model.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "common/watch/preload.hpp"

namespace streamjam::watched {
namespace {

std::string cannot_run(const ProgramOptions& options, std::string_view why) {
  return text("cannot run {} on the model: {}", file_name(options.command.front()), why);
}

}  // namespace

std::string refusal_of_model(const ProgramOptions& options) {
  const auto why = options.model ? options.model->stand_in->refusal_of(options.command.front()) : "";
  return why.empty() ? "" : cannot_run(options, why);
}

void put_on_model(const ProgramOptions& options, Injection& injection) {
  if (!options.model) return;
  stand_in::StandIn& stand_in = *options.model->stand_in;
  injection.variables.merge(stand_in.begin_run(options.model->seed));
  if (const auto preloaded = injection.variables.find(preload_variable);
      preloaded != injection.variables.end())
    preloaded->second += ":" + stand_in.runtime_path();
}

void add_notes_of_model(const ProgramOptions& options, ProcessReport& report) {
  if (!options.model) return;
  const auto& all = options.model->stand_in->notes();
  const auto found = all.find(report.process);
  if (found == all.end()) return;
  const stand_in::ProcessNotes& notes = found->second;
  report.model = {{notes.undescribed.begin(), notes.undescribed.end()},
                  {notes.not_modelled.begin(), notes.not_modelled.end()}};
  if (notes.not_modelled.empty()) return;
  report.finding.verdict = Verdict::inconclusive;
  report.finding.reason = "it used what the model lacks: " + join(notes.not_modelled, ", ");
  report.finding.failure.reset();
}

std::vector<std::string> problems_on_model(const ProgramOptions& options, const Watched& all) {
  if (!options.model || all.interruption != 0) return {};
  const auto& notes = options.model->stand_in->notes();
  for (const auto& [process, noted] : notes) {
    if (!noted.refusal.empty()) return {cannot_run(options, noted.refusal)};
  }
  options.model->stand_in->check_descriptions(all.status == 0 && !all.was_killed);
  std::vector<std::string> problems;
  for (const ProcessReport& report : all.processes) {
    if (!report.gpu.empty() && !notes.contains(report.process))
      problems.push_back(
          text("{} (process {}) did not run on the model: something has changed its environment",
               report.program, report.process));
  }
  // Such a process has ended before it was seen to start CUDA, and has no report.
  for (const auto& [process, noted] : notes) {
    if (!noted.not_modelled.empty() &&
        std::ranges::count(all.processes, process, &ProcessReport::process) == 0)
      problems.push_back(
          cannot_run(options, "it used what the model lacks: " + join(noted.not_modelled, ", ")));
  }
  return problems;
}

}  // namespace streamjam::watched
