#include <gmock/gmock.h>

#include "tests/support/cli.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_F(Cli, PrintsACommandThatReplaysTheHang) {
  const json found = json::parse(shell("streamjam check forum-race --env CUDA_MODULE_LOADING=eager "
                                       "--save-replay 'a b.replay' --format json")
                                     .out)["results"][0];
  const auto again = shell(found["replay_command"].get<std::string>() + " --engine model --format json");
  const json result = json::parse(again.out)["results"][0];
  EXPECT_EQ(again.status, 0);
  EXPECT_EQ(result["round"], 1);
  EXPECT_EQ(result["replay"]["followed"], result["replay"]["steps"]);
  EXPECT_EQ(result_of("--replay 'a b.replay'")["env"], (json{{"CUDA_MODULE_LOADING", "EAGER"}}));
}

TEST_F(Cli, RefusesABadReplayAndNamesTheCause) {
  ASSERT_EQ(shell("streamjam check forum-race --save-replay good").status, 0);
  for (const auto& [script, message] : std::vector<std::pair<std::string, std::string>>{
           {"cp good r; S=forum-race-non-blocking",
            "another scenario: streams.side is 'blocking' in the replay, and 'non-blocking'"},
           {"streamjam show forum-race | sed s/50000/7/ > s.yaml; cp good r; S=s.yaml",
            "threads.chain.repeat is '50000' in the replay, and '7'"},
           {"cp good r; S='forum-race forum-as-posted'", "--replay is for one scenario"},
           {"rm -f r", "cannot read the file"},
           {"streamjam show forum-race > r", "this is not a replay"},
           {"head -n -3 good > r", "cut short"},
           {"sed 's/^version: 1/version: 2/' good > r", "version"},
           {"sed 's/thread: chain/thread: chian/' good > r", "did you mean 'chain'"},
           {"sed 's/step: 4/step: 40/' good > r", "step:"},
           {"sed 's/runs: sleep/runs: spin/' good > r", "that step is 'sleep 50us'"},
           {"sed 's/runs: sleep/starts: sleep/' good > r", "this cannot happen to 'sleep 50us'"}}) {
    const auto ended = shell(script + "; streamjam run $S --engine model --replay r");
    EXPECT_EQ(ended.status, 2) << script;
    EXPECT_THAT(ended.err, HasSubstr(message)) << script;
  }
}

TEST_F(Cli, ReplaysAScenarioThatWasOnlyReformatted) {
  write("s.yaml",
        "threads: {t: {steps: [{launch: k, waits: f}, {sync: device}, {set: f}]}}\nexpect: deadlock");
  ASSERT_EQ(shell("streamjam check s.yaml --save-replay r").status, 0);
  write("s.yaml",
        "# Now with a comment.\r\nexpect: deadlock\r\nthreads:\r\n  t:\r\n    steps:\r\n    - {waits: f, "
        "launch: 'k'}\r\n    - sync: device\r\n    - set: f\r\n");
  EXPECT_EQ(shell("streamjam run s.yaml --engine model --replay r").status, 0);
}

TEST_F(Cli, ExitsFourWhenAReplayDiverges) {
  EXPECT_EQ(shell("streamjam check hyper-q-rendezvous-32 --profile gt635 --save-replay r >/dev/null; "
                  "streamjam run hyper-q-rendezvous-32 --engine model --replay r")
                .status,
            4);
}

TEST_F(Cli, ShrinksToAScenarioThatHangsForTheSameCause) {
  EXPECT_EQ(shell("streamjam check forum-race --shrink -o small.yaml --budget 100s").status, 0);
  EXPECT_EQ(read("small.yaml"), R"(version: 1
threads:
  chain:
    steps:
      - {launch: publish, sets: ready}
  single:
    steps:
      - {launch: consume, waits: ready}
expect: {verdict: deadlock, cause: legacy-stream}
)");
  EXPECT_EQ(shell("streamjam check small.yaml").status, 0);
}

TEST_F(Cli, ShrinksACountToTheLeastThatStillHangs) {
  EXPECT_THAT(shell("streamjam check launch-queue-fills --shrink --budget 100s").out,
              AllOf(HasSubstr("the smallest scenario"), HasSubstr(": 1022")));
}

TEST_F(Cli, KeepsAUsersProfileInWhatItShrinks) {
  write("mine.yaml", "{name: a100, base: h100, connections: {measured: 1}}");
  write("s.yaml",
        "streams: {a: non-blocking, b: non-blocking}\nthreads: {t: {steps: [{wait_value: f, stream: a}, "
        "{launch: k, stream: b, sets: f}]}}");
  EXPECT_EQ(shell("mkdir d; streamjam check s.yaml --profile mine.yaml --shrink -o d/small.yaml; streamjam "
                  "check d/small.yaml")
                .status,
            0);
  write("mine.yaml", "{name: mine, base: h100, connections: {measured: 1000}}");
  EXPECT_THAT(shell("streamjam check s.yaml --profile mine.yaml").err,
              HasSubstr("connections: 1000 is not from 1 to 32"));
}

TEST_F(Cli, OffersNoReplayOfWhatCudaMerelyAllows) {
  EXPECT_THAT(shell("streamjam check host-polls-for-kernel --profile portable --save-replay r").err,
              HasSubstr("no replay was saved"));
}

TEST_F(Cli, WritesNoFileOverAScenarioOrWhereItCannot) {
  const auto scenario = shell("streamjam show forum-race | tee s.yaml").out;
  EXPECT_EQ(shell("streamjam check s.yaml --shrink -o ./s.yaml").status, 2);
  EXPECT_EQ(shell("streamjam check s.yaml --save-replay s.yaml").status, 2);
  EXPECT_EQ(shell("streamjam check s.yaml --shrink -o x --save-replay ./x").status, 2);
  EXPECT_EQ(read("s.yaml"), scenario);
  for (const auto* file : {"missing/r", "/dev/full"}) {
    const auto ended = shell(text("streamjam check s.yaml --save-replay {}", file));
    EXPECT_EQ(ended.status, 2);
    EXPECT_THAT(ended.err, HasSubstr("cannot write"));
    EXPECT_THAT(ended.out, ::testing::Not(HasSubstr("not run")));
  }
}

TEST_F(Cli, ReportsWhatAnInterruptedSearchCovered) {
  write("s.yaml", "threads: {t: {repeat: 1e9, steps: [{set: f}, {set: f}, {await: f}]}}");
  const auto ended = shell("timeout --preserve-status -s INT 1 streamjam check s.yaml --budget 100s");
  EXPECT_EQ(ended.status, 130);
  EXPECT_THAT(ended.out, AllOf(HasSubstr("inconclusive: interrupted"), HasSubstr("covered: ")));
}

TEST_F(Cli, ProbesAndValidatesOnlyOnAGpu) {
  for (const auto* command : {"probe", "validate --count 1"}) {
    const auto ended = shell(text("CUDA_VISIBLE_DEVICES= streamjam {}", command));
    EXPECT_EQ(ended.status, 3) << command;
    EXPECT_THAT(ended.err, HasSubstr("no GPU"));
  }
  EXPECT_THAT(shell("streamjam validate --engine model --count 3").out,
              HasSubstr("the model engine, which is no GPU"));
  EXPECT_EQ(shell("streamjam generate --seed 3 | streamjam check /dev/stdin --format json").err, "");
}

}  // namespace
}  // namespace streamjam::testing
