#include <gmock/gmock.h>

#include "host/report/text_report.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using namespace std::chrono_literals;

TEST(TextReport, ReadsLikeACompilers) {
  Result result = Runner({.engine = Engine::model}, launcher()).run(scenario_of(R"(streams: {side: blocking}
threads:
  chain:
    steps:
      - await: consuming
      - {launch: publish, sets: ready}
  single:
    steps:
      - {launch: consume, stream: side, announces: consuming, waits: ready}
expect: deadlock)"));
  result.outcome.to_verdict = 42ms;
  result.outcome.finding.pending = {
      {{.name = "single",
        .call = "cudaStreamSynchronize",
        .line = 10,
        .stuck_behind_cycle = true,
        .file = "test.yaml"}},
      {{"legacy", "legacy", {{"kernel publish", "chain", WorkState::queued, 6, 3, "test.yaml"}}}}};
  EXPECT_EQ(text_report(result, true),
            R"(deadlock: legacy-stream, in round 1 of test (model of h100, found in 42 ms)

  kernel consume   test.yaml:9   is running on stream side, and waits for flag ready, set by
  kernel publish   test.yaml:6   which is queued on the legacy default stream, and so waits for
  kernel consume                 because side is a blocking stream

  pending:
    thread single          test.yaml:10   in cudaStreamSynchronize
    stream legacy
      kernel publish x 3   test.yaml:6    queued

  also stuck: thread single in cudaStreamSynchronize (line 10)
  fix: create side with cudaStreamNonBlocking
   or: build chain with --default-stream per-thread
  again: streamjam run test.yaml --engine model --seed 1
  pass: this deadlock was expected
)");
}

TEST(TextReport, TellsKernelsOfOneNameApart) {
  const Result result =
      Runner({.engine = Engine::model}, launcher()).run(load_scenario("hyper-q-rendezvous"));
  EXPECT_EQ(result.outcome.finding.cycle.at(0).waiter, "kernel meet in lane[0]");
  EXPECT_THAT(result.outcome.finding.cycle.at(0).waits_for,
              ::testing::MatchesRegex(R"(kernel meet in lane.[1-9][0-9]?.)"));
}

TEST(TextReport, EscapesAFileNameInARefusal) {
  EXPECT_EQ(text_report(Refusal{"a\x1b.yaml", {3, 7}, "bad"}), "a\\x1b.yaml:3:7: error: bad\n");
}

}  // namespace
}  // namespace streamjam::testing
