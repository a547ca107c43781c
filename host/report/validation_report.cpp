#include "host/report/validation_report.hpp"

#include "common/text/format.hpp"
#include "host/report/exploration_report.hpp"
#include "host/report/finding_report.hpp"

namespace streamjam {
namespace {

std::string outcome_in_words(const Result& result) {
  const Finding& finding = result.outcome.finding;
  Words details = cause_names(finding.causes);
  if (finding.failure) details.emplace_back(finding.failure->name);
  return text("{}{}{}", name_of(finding.verdict), details.empty() ? "" : ": ", join(details, ", "));
}

}  // namespace

std::string text_report(const Comparison& comparison) {
  const auto& [scenario, agreement, checked, ran, replayed, shrunk] = comparison;
  Table table{
      {"check", outcome_in_words(checked),
       coverage_in_words(checked.exploration.value_or(Exploration()), checked.outcome.finding.verdict)},
      {"run", outcome_in_words(ran)}};
  if (replayed)
    table.push_back({"replay", outcome_in_words(*replayed),
                     replay_in_words(replayed->outcome.replayed.value_or(Replayed()), ran.file)});
  return text("{}: {}\n{}{}", name_of(agreement), printable(scenario.name), draw(table, 2),
              shrunk ? shrunk_in_words(*shrunk) : "\n");
}

std::string text_report(const std::vector<Comparison>& comparisons) {
  const Tally tally(comparisons);
  const Result& first = comparisons.front().ran;
  const auto decided = tally.all - tally.of(Agreement::undecided);
  const auto agreeing = tally.of(Agreement::agrees) + tally.of(Agreement::drivers_choice);
  const auto row = [](std::uint64_t count, std::string what) {
    return std::vector{text("{:>6}", count), std::move(what)};
  };
  const Table table{row(tally.of(Agreement::agrees), "agree in full"),
                    row(tally.of(Agreement::drivers_choice),
                        "agree, but did not replay: the schedule rests on a free choice of the driver's"),
                    row(tally.of(Agreement::unpredicted),
                        text("ran to an end that check did not find; {} of them hung where it said completes",
                             tally.missed_hangs)),
                    row(tally.of(Agreement::not_replayed), "did not replay"),
                    row(tally.of(Agreement::undecided), "were too large for check to tell")};
  return text(
      "profile {} agrees with {} on {} of {} scenarios ({:.1f}%)\n\n{}\n"
      "  free runs: {} completed, {} deadlocked, {} stalled, {} ended in an error\n"
      "  replays: {} of {} ended as check said, {} of them with the same causes\n",
      printable(first.profile),
      first.engine == Engine::cuda ? printable(first.gpu) : "the model engine, which is no GPU,", agreeing,
      decided,
      100.0 * static_cast<double>(agreeing) / static_cast<double>(std::max<std::uint64_t>(decided, 1)),
      draw(table, 0), tally.of(Verdict::completes), tally.of(Verdict::deadlock), tally.of(Verdict::stall),
      tally.of(Verdict::error), tally.replays_reproduced, tally.replays, tally.replays_with_same_causes);
}

}  // namespace streamjam
