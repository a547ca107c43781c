// From traces that were recorded on a GPU to the report. docs/development.md says how to record them anew.

#include "common/plan/compile.hpp"
#include "host/analysis/program/completion.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/recording.hpp"
#include "host/report/watch_report.hpp"
#include "tests/watch/trace_json.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using namespace watched;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

struct Recorded {
  explicit Recorded(const std::string& name) {
    const json trace =
        json::parse(std::ifstream(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/traces" / (name + ".json")));
    trace["observation"].get_to(observation);
    trace["env"].get_to(environment);
  }

  [[nodiscard]] ProcessReport report() const {
    const Rules rules(h100(), environment);
    auto hang = find_cycle(observation, rules);
    if (!hang) hang = find_stall(observation, rules, observation.now);
    ProcessReport report{
        .program = "app", .environment = environment, .finding = hang.value_or(Hang()).finding};
    complete(report, observation, rules);
    return report;
  }

  Observation observation;
  Environment environment;
};

class RecordedTraces : public ::testing::TestWithParam<WatchedHang> {};
INSTANTIATE_TEST_SUITE_P(Each, RecordedTraces, ::testing::ValuesIn(watched_hangs), name_of_hang);

TEST_P(RecordedTraces, GivesItsCauseAFixAndAScenario) {
  const Recorded recorded(GetParam().name);
  const ProcessReport report = recorded.report();
  const json result = json::parse(json_report(Watched{.processes = {report}}, {}))["results"][0];
  SCOPED_TRACE(finding_in_words(report));
  EXPECT_EQ(result["verdict"], GetParam().verdict);
  EXPECT_EQ(result["causes"], GetParam().causes);
  EXPECT_THAT(result["cycle"].back().value("waiter", ""), StartsWith(GetParam().culprit));
  EXPECT_EQ(result["fixes"].empty(), GetParam().causes.empty());
  EXPECT_FALSE(plan_of(record_scenario(recorded.observation, report)).ops.empty());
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

TEST_F(Cli, ARecordedHangBecomesADeadlockOnceItsWaitIsFilledIn) {
  const Recorded recorded("forum");
  write("r.yaml", record_scenario(recorded.observation, recorded.report()));
  EXPECT_EQ(shell("streamjam run --engine model r.yaml").status, 0);
  EXPECT_THAT(shell("sed -i 's/launch: consume/&, waits: ready/; s/launch: publish/&, sets: ready/' r.yaml; "
                    "streamjam check r.yaml")
                  .out,
              HasSubstr("deadlock: legacy-stream"));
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
  EXPECT_EQ(plan_of(record_scenario(recorded.observation, recorded.report())).groups.size(), 2);
}

}  // namespace
}  // namespace streamjam::testing
