// `run -- COMMAND` on races between threads and a real GPU.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

struct GpuRace {
  std::string name;
  std::string cause;
  /// The comments on the lines at which a hold causes it. Either side of a race may do.
  std::vector<std::string> marks;
};

class GpuRaces : public Watching, public ::testing::WithParamInterface<GpuRace> {
 protected:
  void SetUp() override {
    Watching::SetUp();
    if (find_gpu_in_child(launcher(), 0).status == GpuReport::Status::absent) GTEST_SKIP() << "no GPU";
  }

  [[nodiscard]] json provoke(std::string_view flags, std::string_view twin = "") const {
    const Exit exit =
        with_programs(text("timeout 120 streamjam run --format json --timeout 3s {} -- gpu-races {} {}",
                           flags, GetParam().name, twin));
    return json::parse(exit.out).at("results").at(0);
  }
};

INSTANTIATE_TEST_SUITE_P(
    cuda, GpuRaces,
    ::testing::Values(GpuRace{"callback-and-free", "host-callback", {"callback: lock", "callback: free"}},
                      GpuRace{"free-between-launches", "implicit-sync", {"pair: second"}},
                      GpuRace{"legacy-between-launches", "legacy-stream", {"pair: second"}},
                      GpuRace{"slow-kernel", "lock-order", {"slow: launch"}}),
    [](const auto& test) { return as_test_name(test.param.name); });

TEST_P(GpuRaces, HangWithinTenTriesAndAgainInTheReplay) {
  const json result = provoke("--tries 10 --save-replay h.replay");
  EXPECT_THAT(result["causes"], ::testing::Contains(GetParam().cause)) << result["account"];
  const auto is_marked = [](const json& hold) {
    return std::ranges::any_of(GetParam().marks, [&](const std::string& mark) {
      return hold["at"]["line"] == line_marked("programs/gpu_races.cu", mark);
    });
  };
  EXPECT_TRUE(std::ranges::any_of(result["holds"], is_marked)) << result["account"];
  EXPECT_EQ(provoke("--replay h.replay")["causes"], result["causes"]);
}

TEST_P(GpuRaces, HaveTwinsThatStayClean) {
  const json result = provoke("--tries 10", "fixed");
  EXPECT_EQ(result["verdict"], "completes");
  EXPECT_THAT(result["warnings"], ::testing::IsEmpty());
}

}  // namespace
}  // namespace streamjam::testing
