// From traces that were recorded on a GPU to the report. docs/development.md says how to record them anew.

#include "tests/watch/recorded.hpp"
#include "common/plan/compile.hpp"
#include "host/analysis/program/running_kernels.hpp"
#include "host/analysis/record/record.hpp"
#include "host/kernels/debugger_output.hpp"
#include "host/report/watch_report.hpp"

namespace streamjam::testing {
namespace {

using namespace watched;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class RecordedTraces : public ::testing::TestWithParam<WatchedHang> {};
INSTANTIATE_TEST_SUITE_P(Each, RecordedTraces, ::testing::ValuesIn(watched_hangs), name_of_hang);

TEST_P(RecordedTraces, GivesItsCauseAFixAndAScenario) {
  const Recorded recorded(GetParam().name);
  const ProcessReport report = recorded.report();
  const json result = json::parse(json_report(Watched{.processes = {report}}, {}))["results"][0];
  SCOPED_TRACE(finding_in_words(report));
  EXPECT_EQ(result["verdict"], GetParam().verdict);
  EXPECT_EQ(result["causes"], GetParam().causes);
  EXPECT_THAT(suspects_in(result), ::testing::Contains(StartsWith(GetParam().culprit)));
  for (const json& kernel : result["kernels"]) EXPECT_EQ(kernel["evidence"], "inferred");
  EXPECT_FALSE(result["fixes"].empty());
  EXPECT_FALSE(plan_of(record_scenario(recorded.history, recorded.observation, report)).ops.empty());
}

/// The observation as it would be if `slow` had not returned, and nothing had happened since.
Observation cut_at(Observation observation, const Entry& slow) {
  for (auto& stream : observation.streams)
    std::erase_if(stream.work, [&](const Entry& work) { return work.entered >= slow.entered; });
  for (auto& thread : observation.threads) {
    std::erase_if(thread.calls, [&](const Entry& call) { return call.entered > slow.entered; });
    thread.wait = {};
    thread.callback = 0;
  }
  observation.threads[slow.thread].calls.back().returned = never;
  return observation;
}

// On a busy GPU any call can be slow, even the first.
TEST_P(RecordedTraces, CanBeToldWhicheverCallIsSlow) {
  const Observation whole = Recorded(GetParam().name).observation;
  Recorded recorded(GetParam().name);
  for (const auto& thread : whole.threads) {
    for (const Entry& slow : thread.calls) {
      if (thread.id == 0) continue;
      recorded.observation = cut_at(whole, slow);
      const ProcessReport report = recorded.report();
      EXPECT_THAT(json_report(Watched{.processes = {report}}, {}),
                  HasSubstr(whole.location_of(slow.site).call));
      std::ignore = record_scenario(recorded.history, recorded.observation, report);
    }
  }
}

TEST(RecordedForum, NamesTheLegacyStreamTheBlockingStreamAndTheFix) {
  EXPECT_THAT(
      finding_in_words(Recorded("forum").report()),
      AllOf(ContainsRegex(
                "kernel publish +hangs.cu:.* is queued on the legacy default stream, and so waits for"),
            ContainsRegex("kernel consume +hangs.cu:.* is a blocking stream; it has not ended"),
            HasSubstr("thread single: in cudaStreamSynchronize"),
            ContainsRegex("fix: create stream #1 .* with cudaStreamNonBlocking")));
}

TEST(RecordedQueue, WithNoLookNoKernelIsSingledOut) {
  EXPECT_THAT(finding_in_words(Recorded("one-of-many").report()),
              AllOf(HasSubstr("one of these 60 kernels"),
                    ContainsRegex("filter x 30 +launched by thread main"), Not(HasSubstr(" running"))));
}

TEST(RecordedQueue, TheGridsNumberGivesTheLaunchAndWhatIsBehindIt) {
  Recorded recorded("one-of-many");
  join_to_launches(read_debugger_output(recorded_look("one-of-many.txt")), recorded.observation);
  const ProcessReport report = recorded.report();
  EXPECT_THAT(finding_in_words(report),
              AllOf(ContainsRegex("kernel filter .* which is running on stream #1, at hangs.cu:"),
                    ContainsRegex("\n +launched by thread main at hangs.cu:[0-9]+ in queue_frames"),
                    HasSubstr("it holds up thread main"), HasSubstr("18 kernels are queued behind it")));
  ASSERT_EQ(report.finding.fixes.size(), 1);
  EXPECT_THAT(report.finding.fixes[0].advice, HasSubstr("why kernel filter does not end"));
}

TEST(RecordedQueue, AGridThatFitsNoNumberGetsItsLineButNoCount) {
  Recorded recorded("one-of-many");
  join_to_launches({.kernels = {{"filter", 1000, 2, 32}}}, recorded.observation);
  const NamedKernel kernel = recorded.report().finding.kernels.at(0);
  EXPECT_TRUE(kernel.is_launch_certain);
  EXPECT_EQ(kernel.kernels_behind, std::nullopt);
}

TEST(RecordedFree, MovingTheFreeIsOnlyASecondChoiceIfTheKernelIsMeantToEnd) {
  Recorded recorded("free");
  EXPECT_THAT(recorded.report().finding.fixes.at(0).advice, StartsWith("manage that memory"));
  Observation& observation = recorded.observation;
  const Entry launch =
      std::ranges::find_if(observation.streams, [&](const auto& stream) {
        return !stream.work.empty() && observation.name_of_work(stream.work.front()) == "consume";
      })->work.front();
  observation.threads[0].calls = {{.entered = launch.returned + 1,
                                   .site = launch.site,
                                   .thread = 0,
                                   .stream = launch.stream,
                                   .domain = launch.domain,
                                   .call = Call::stream_sync}};
  const auto fixes = recorded.report().finding.fixes;
  EXPECT_THAT(fixes.at(0).advice, StartsWith("find out why kernel consume does not end"));
  EXPECT_THAT(fixes.at(1).advice, StartsWith("only if kernel consume waits for"));
}

TEST_F(Cli, ARecordedHangBecomesADeadlockOnceItsWaitIsFilledIn) {
  const Recorded recorded("forum");
  write("r.yaml", record_scenario(recorded.history, recorded.observation, recorded.report()));
  EXPECT_EQ(shell("streamjam check r.yaml").status, 1);
  const Exit filled_in = shell(
      "sed -i 's/launch: consume/&, waits: ready/; s/launch: publish/&, sets: ready/' r.yaml; "
      "streamjam check r.yaml");
  EXPECT_EQ(filled_in.status, 0);
  EXPECT_THAT(filled_in.out, HasSubstr("deadlock: legacy-stream"));
}

TEST(RecordedForum, NamesFromTheProgramStayText) {
  Recorded recorded("forum");
  const std::string hostile = "a: [b\n\x1b[2J$i #";
  for (auto& thread : recorded.observation.threads) thread.name = hostile;
  for (auto& [id, kernel] : recorded.observation.kernels) kernel.name = hostile;
  for (auto& [id, location] : recorded.observation.locations) {
    location.file = hostile;
    for (StackFrame& frame : location.stack) frame.function = hostile;
  }
  EXPECT_THAT(finding_in_words(recorded.report()), Not(HasSubstr("\x1b")));
  EXPECT_EQ(plan_of(record_scenario(recorded.history, recorded.observation, recorded.report())).groups.size(),
            3);
}

}  // namespace
}  // namespace streamjam::testing
