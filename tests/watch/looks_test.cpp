// The readers of what cuda-gdb printed and what the driver dumped on a GPU.

#include <random>

#include "host/kernels/debugger_output.hpp"
#include "host/kernels/dump_reader.hpp"
#include "tests/fuzz/readers.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using watched::read_debugger_output;
using watched::read_dump;

/// It leaves out the lines of CUDA's headers.
std::vector<std::string> described(const GpuView& view) {
  std::vector<std::string> kernels;
  for (const RunningKernel& kernel : view.kernels) {
    auto& words = kernels.emplace_back(
        text("{} #{} {}x{}", kernel.name, kernel.grid, kernel.blocks, kernel.threads_per_block));
    for (const StackFrame& frame : kernel.stack)
      words += text(", {}@{}", frame.function, frame.is_users ? place(frame.file, frame.line) : "CUDA");
  }
  return kernels;
}

TEST(DebuggerOutput, GivesEachKernelItsOwnStack) {
  EXPECT_THAT(described(read_debugger_output(recorded_look("two-kernels.txt"))),
              ElementsAre("ns::a<long long> #4 4x64, __nanosleep@CUDA, @two.cu:6",
                          "b #5 3x32, __nanosleep@CUDA, @two.cu:6"));
}

TEST(DebuggerOutput, GivesTritonsPythonLine) {
  const GpuView view = read_debugger_output(recorded_look("triton.txt"));
  ASSERT_THAT(described(view), ElementsAre("wait_doorbell #1523 1x128, wait_doorbell@server.py:12"));
  EXPECT_TRUE(view.kernels[0].stack[0].is_python);
}

TEST(DebuggerOutput, AnIdleGpuDiffersFromAFailedAttach) {
  const GpuView idle = read_debugger_output(recorded_look("idle.txt"));
  EXPECT_THAT(idle.kernels, IsEmpty());
  EXPECT_EQ(idle.obstacle, "");
  EXPECT_THAT(read_debugger_output(recorded_look("failed.txt")).obstacle,
              HasSubstr("CUDBG_ERROR_INCOMPATIBLE_API"));
}

TEST(DebuggerOutput, ATableThatIsCutShortIsNoView) {
  const std::string whole = recorded_look("two-kernels.txt");
  EXPECT_THAT(read_debugger_output(whole.substr(0, whole.find("invocation=\"b"))).obstacle,
              HasSubstr("no answer"));
}

TEST(DebuggerOutput, AFilesNameMayHoldAnyByte) {
  const GpuView view =
      read_debugger_output(R"x(^done,InfoCudaKernelsTable={body=[row={kernel="0",invocation="k()"}]}
^done,CudaFocus={kernel="0"}
^done,stack=[frame={func="k",file="caf\303\251 \"},\\.cu",line="3"}]
)x");
  EXPECT_EQ(view.kernels.at(0).stack.at(0).file, "café \"},\\.cu");
}

TEST(GpuCoreDump, GivesEachKernelWithItsInlinedCalls) {
  EXPECT_THAT(described(read_dump(recorded_look("two-kernels.dump")).value_or(GpuView())),
              ElementsAre("ns::a<long long> #4 4x64, __nanosleep@CUDA, inner@two.cu:6",
                          "b #5 3x32, __nanosleep@CUDA, inner@two.cu:6"));
}

TEST(GpuCoreDump, IsNotReadUntilItIsWhole) {
  const std::string whole = recorded_look("two-kernels.dump");
  for (const std::size_t size : {std::size_t{0}, std::size_t{64}, whole.size() / 2, whole.size() - 1})
    EXPECT_FALSE(read_dump(whole.substr(0, size)).has_value()) << size;
}

TEST(Looks, ThatAreDamagedAreReadOrRefusedWithNoHarm) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed): the test must repeat.
  std::minstd_rand random(7);
  for (const auto& [reader, name] :
       std::map<std::string, std::string>{{"debugger", "two-kernels.txt"}, {"dump", "two-kernels.dump"}}) {
    const std::string whole = recorded_look(name);
    int accepted = 0;
    for (int round = 0; round < 500; ++round) {
      std::string damaged = whole;
      for (int byte = 0; byte < 20; ++byte) damaged[random() % damaged.size()] = static_cast<char>(random());
      accepted += is_accepted(reader, damaged) ? 1 : 0;
    }
    EXPECT_GT(accepted, 0) << reader;
  }
}

}  // namespace
}  // namespace streamjam::testing
