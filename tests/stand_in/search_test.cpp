// `run --engine model -- COMMAND`.

#include "tests/stand_in/modelled.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Race {
  std::string name;
  std::string verdict;
  std::vector<std::string> causes;
};

class ModelledSearch : public Modelled {
 protected:
  [[nodiscard]] Exit run(std::string_view arguments, std::string_view more = "") const {
    return with_programs(text("timeout 250 streamjam run --engine model --kernels k.yaml {}", arguments),
                         more);
  }
};

class ModelledRaces : public ModelledSearch, public ::testing::WithParamInterface<Race> {};
INSTANTIATE_TEST_SUITE_P(
    model, ModelledRaces,
    ::testing::Values(Race{"callback-and-free", "deadlock", {"implicit-sync", "host-callback"}},
                      Race{"free-between-launches", "stall", {"implicit-sync"}},
                      Race{"legacy-between-launches", "stall", {"legacy-stream"}},
                      Race{"slow-kernel", "deadlock", {"lock-order"}}),
    [](const auto& race) { return as_test_name(race.param.name); });

TEST_P(ModelledRaces, AreFoundAndReplayedAndTheirTwinsPass) {
  const auto& [name, verdict, causes] = GetParam();
  const Exit exit =
      run(text("--tries 40 --save-replay r --format json --report r.json -- gpu-races {}", name));
  ASSERT_EQ(exit.status, 1) << exit.err << read("r.json");
  const json result = first_result_in("r.json");
  EXPECT_EQ(result["engine"], "model");
  EXPECT_EQ(result["verdict"], verdict);
  EXPECT_EQ(result["causes"], causes);
  EXPECT_EQ(run(text("--replay r --expect {} -- gpu-races {}", verdict, name)).status, 0) << read("r");
  const Exit twin = run(text("--tries 8 -- gpu-races {} fixed", name));
  EXPECT_EQ(twin.status, 0);
  EXPECT_THAT(twin.out, HasSubstr("no kernel ran"));
}

TEST_F(ModelledSearch, ASeedChoosesWhenKernelsEnd) {
  const auto time_with = [&](int seed) {
    return with_programs(text("streamjam watch --engine model --kernels k.yaml -- env {}={} cases timed",
                              stand_in::seed_variable, seed),
                         "  stage: {takes: [0ms, 80ms]}")
        .out;
  };
  EXPECT_EQ(time_with(0), "80\ndone\n");
  std::set<std::string> times;
  for (int seed = 1; seed <= 6; ++seed) times.insert(time_with(seed));
  EXPECT_GT(times.size(), 2U);
  EXPECT_TRUE(times.contains(time_with(3)));
}

TEST_F(ModelledSearch, AProgramThatNeedsAKernelsResultIsPointedToTheFlag) {
  const Exit exit = with_programs("streamjam run --engine model -- cases needs-a-result");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.out,
              AllOf(HasSubstr("streamjam: error: "), HasSubstr("publish"), HasSubstr("--kernels FILE")));
  EXPECT_EQ(run("--tries 2 -- cases needs-a-result").status, 0);
}

TEST_F(ModelledSearch, WhatTheModelCannotDoIsNoPass) {
  const Exit lacking = run("-- cases not-modelled");
  EXPECT_EQ(lacking.status, 4);
  EXPECT_THAT(lacking.out, HasSubstr("cudaIpcGetMemHandle"));
  EXPECT_EQ(run("-- cases described", "  stag: {}").status, 2);
  for (const std::string start : {"", "env "}) {
    const Exit refused = run(text("-- {}{}/hangs callback", start, STREAMJAM_WATCHED_PROGRAMS));
    EXPECT_EQ(refused.status, 3);
    EXPECT_THAT(refused.out + refused.err, HasSubstr("-cudart shared"));
  }
}

}  // namespace
}  // namespace streamjam::testing
