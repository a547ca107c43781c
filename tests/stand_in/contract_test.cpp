// The stand-in and a real GPU must both give what is in recorded/, which came from a GPU.

#include "tests/stand_in/modelled.hpp"

namespace streamjam::testing {
namespace {

class Contract : public Modelled, public ::testing::WithParamInterface<Engine> {
 protected:
  void SetUp() override {
    Modelled::SetUp();
    if (GetParam() == Engine::model) return;
    if (find_gpu_in_child(launcher(), 0).status == GpuReport::Status::absent) GTEST_SKIP() << "no GPU";
    if (STREAMJAM_TOOLKIT_MAJOR < 13) GTEST_SKIP() << "CUDA 12's runtime has other codes for some errors";
  }

  static std::string start() {
    return GetParam() == Engine::model ? "streamjam watch --engine model --kernels k.yaml --" : "";
  }

  [[nodiscard]] std::string differences(std::string_view script, std::string_view recorded,
                                        std::string_view more = "") const {
    const Exit exit = with_programs(text("({}) > said; diff -F ^== -U0 {}/tests/stand_in/recorded/{} said",
                                         script, shell_word(STREAMJAM_SOURCE_DIR), recorded),
                                    more);
    return exit.status == 0 ? "" : exit.out + exit.err.substr(0, 2000);
  }
};

INSTANTIATE_TEST_SUITE_P(model, Contract, ::testing::Values(Engine::model));
INSTANTIATE_TEST_SUITE_P(cuda, Contract, ::testing::Values(Engine::cuda));

TEST_P(Contract, EachCallGetsItsAnswer) {
  EXPECT_EQ(
      differences(start() + " contract", "contract.txt", "  insist: {when: {arg0: false}, faults: assert}"),
      "");
}

TEST_P(Contract, StreamZeroIsPerThreadInThatBuild) {
  EXPECT_EQ(differences(start() + " contract-per-thread default-streams", "contract-per-thread.txt"), "");
}

TEST_P(Contract, GeneratedProgramsGetStuckAtTheSameSteps) {
  const auto script = text(
      "for n in $(seq 0 7); do {} generated $((1 + 25 * n)) 25 > part$n & done; wait; cat part?", start());
  EXPECT_EQ(differences(script, "generated.txt"), "");
}

}  // namespace
}  // namespace streamjam::testing
