#include "host/cli/recorder.hpp"

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/scenario/expectation.hpp"
#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "host/analysis/record/record.hpp"
#include "host/explore/explore.hpp"

namespace streamjam {
namespace {

std::string deadlock_in_words(const std::vector<Cause>& causes) {
  std::vector<std::string_view> names;
  names.reserve(causes.size());
  for (const Cause cause : causes) names.push_back(name_of(cause));
  return names.empty() ? "a deadlock" : text("a deadlock ({})", join(names, " + "));
}

/// Finishes a sentence about the record.
std::string result_of_checking(const std::string& document, const std::string& path,
                               const Profile& profile) try {
  constexpr Duration budget = std::chrono::seconds(2);
  const Scenario scenario = make_scenario(parse_yaml(document), path);
  const Expectation expected = read_expectation(scenario, profile.name, profile.device.sms);
  const Finding found = explore_schedules(compile(scenario, profile),
                                          {.aim = ExploreOptions::Aim::verdict, .time_budget = budget})
                            .finding;
  const auto command = "streamjam check " + shell_word(path);
  if (expected.unmet_by(found.verdict, found.causes, found.error_name(), {}).empty())
    return text("reproduces the hang: `{}` finds {}{}", command, deadlock_in_words(found.causes),
                std::ranges::count(found.causes, Cause::missing_signal) > 0
                    ? ". The record lacks that signal too, so add its 'set' before you try a fix there"
                    : "");
  if (found.verdict == Verdict::inconclusive)
    return text("was not decided in {}, so it may not reproduce the hang: run `{}`", show_time(budget),
                command);
  if (found.verdict == Verdict::completes)
    return "does not reproduce the hang: every schedule of it completes. Its comments say what could not be "
           "seen";
  return text("does not reproduce the hang: `{}` finds {}, and the hang was {}", command,
              found.verdict == Verdict::deadlock ? deadlock_in_words(found.causes) : "an error",
              deadlock_in_words(expected.causes));
} catch (const InputError& error) {
  return text("does not reproduce the hang, since `streamjam check` refuses it: {}", error.what());
}

}  // namespace

void Recorder::prepare(ProgramOptions& options) {
  options.history = watched::HistoryDetail::all;
  options.most_events = 300'000;
}

void Recorder::record(const watched::Observation& observation, const watched::History& history,
                      watched::Observer& observer, const ProcessReport& report) {
  const bool has_hung = is_hang(report.finding.verdict);
  const bool uses_cuda = observer.reader.gpu_trace() != nullptr;
  if (!has_hung && !uses_cuda && is_record_of_cuda_) return;
  const watched::NameLookup lookup{
      .site = [&](watched::Id site) { return observer.locate(site); },
      .variable = [&](std::uint64_t address) { return observer.name_of_variable(address); },
      .kernel = [&](watched::Id kernel) { return observer.reader.name_of_kernel(kernel); }};
  auto document = watched::record_scenario(history, observation, report, lookup);
  has_missed_hang_ = has_missed_hang_ || (has_hung && document.empty());
  if (document.empty()) return;
  has_record_ = true;
  is_record_of_cuda_ = uses_cuda;
  if (save_(path_, document) && has_hung) unchecked_ = std::move(document);
}

std::string Recorder::check_new_hang() {
  const auto document = std::exchange(unchecked_, std::nullopt);
  return document ? text("the record in '{}' {}", path_, result_of_checking(*document, path_, profile_)) : "";
}

std::string Recorder::excuse() const {
  if (!has_record_)
    return text("there were no steps of the kinds that a record keeps, so '{}' was not written", path_);
  return has_missed_hang_ ? text("the hang had no calls to record, so '{}' is of another process", path_)
                          : "";
}

}  // namespace streamjam
