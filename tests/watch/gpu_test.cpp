// `watch` on plain CUDA programs, with the real driver.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::StartsWith;

template <typename Parameter>
class OnGpu : public Watching, public ::testing::WithParamInterface<Parameter> {
 protected:
  void SetUp() override {
    Watching::SetUp();
    gpu = find_gpu_in_child(launcher(), 0);
    if (gpu.status == GpuReport::Status::absent) GTEST_SKIP() << "no GPU";
    if (shell("command -v cuda-gdb").status != 0) GTEST_SKIP() << "no cuda-gdb";
  }

  [[nodiscard]] Exit watch(std::string_view arguments) const {
    return with_programs(text("timeout 60 streamjam watch {}", arguments));
  }

  void expect_silence(const std::string& command, std::string_view output = "done\n") const {
    const Exit exit = watch("--kill --timeout 3s -- " + command);
    EXPECT_EQ(exit.status, 0) << exit.err;
    EXPECT_EQ(exit.out, output);
    EXPECT_THAT(exit.err, ::testing::Not(ContainsRegex("streamjam: (stall|deadlock|error|inconclusive)")));
  }

  GpuReport gpu;
};

std::string name_of_word(const ::testing::TestParamInfo<std::string>& info) {
  return as_test_name(info.param);
}

using WatchedHangs = OnGpu<WatchedHang>;
INSTANTIATE_TEST_SUITE_P(cuda, WatchedHangs, ::testing::ValuesIn(watched_hangs), name_of_hang);

TEST_P(WatchedHangs, GetTheirCauseAndTheirTwinsNoReport) {
  const auto& [name, program, verdict, causes, culprit] = GetParam();
  const Exit exit = watch(
      text("--kill --timeout 3s --format json --report r.json --record r.yaml -- {} {}", program, name));
  ASSERT_EQ(exit.status, 1) << exit.err << read("r.json");
  const json result = results_in("r.json").at(0);
  SCOPED_TRACE(result["cycle"].dump(1));
  EXPECT_EQ(result["verdict"], verdict);
  EXPECT_EQ(result["causes"], causes);
  EXPECT_THAT(suspects_in(result), Contains(StartsWith(culprit)));
  for (const json& edge : result["cycle"]) {
    if (edge.value("waiter", "").starts_with("one of these")) continue;
    EXPECT_THAT(edge.value("file", ""), ContainsRegex("(hangs.cu|driver_api.cpp)$"));
  }
  EXPECT_NE(shell("streamjam check r.yaml --budget 1s").status, 2) << read("r.yaml");
  EXPECT_THAT(exit.err,
              HasSubstr(verdict == "deadlock" ? "'r.yaml' reproduces the hang" : "the record in 'r.yaml'"));
  expect_silence(text("{} {} fixed", program, name));
}

using WatchedWarnings = OnGpu<std::string>;
INSTANTIATE_TEST_SUITE_P(cuda, WatchedWarnings,
                         ::testing::Values("implicit-sync", "lazy-loading", "blocking-copy", "legacy-stream",
                                           "launch-queue-full", "unrecorded-event", "failed-launch",
                                           "pending-at-exit", "call-in-callback", "spoiled-capture",
                                           "cuda-after-fork"),
                         name_of_word);

TEST_P(WatchedWarnings, NameTheirLineAndSpareTheTwin) {
  const std::string& name = GetParam();
  if (name == "failed-launch" && gpu.versions.toolkit < 13000)
    GTEST_SKIP() << "CUDA 12's runtime refuses this launch by itself";
  EXPECT_EQ(watch(text("--fail-on {0} --error-exitcode 7 --format json --report r.json -- healthy {0}", name))
                .status,
            7);
  const json warnings = results_in("r.json").back()["warnings"];
  ASSERT_THAT(warnings, SizeIs(1));
  EXPECT_EQ(warnings[0]["warning"], name);
  EXPECT_EQ(warnings[0]["line"], line_marked("programs/healthy.cu", name));
  const Exit twin = watch(text("--fail-on all -- healthy {} fixed", name));
  EXPECT_EQ(twin.status, 0);
  EXPECT_THAT(twin.err, IsEmpty());
}

using WatchedPrograms = OnGpu<int>;
INSTANTIATE_TEST_SUITE_P(cuda, WatchedPrograms, ::testing::Values(0));

TEST_P(WatchedPrograms, TheForumHangIsToldWithItsLinesAndItsFix) {
  const auto at = [](const std::string& comment) {
    return text("hangs.cu:{} ", line_marked("programs/hangs.cu", comment));
  };
  EXPECT_THAT(
      watch("--kill --timeout 1s -- hangs forum").err,
      AllOf(
          ContainsRegex("thread chain +" + at("forum: sync") + ".*is in cudaStreamSynchronize"),
          ContainsRegex("kernel publish +" + at("forum: publish") + ".*queued on the legacy default stream"),
          ContainsRegex("kernel consume +" + at("forum: consume") + ".*is a blocking stream; it is running"),
          HasSubstr("thread single: in cudaStreamSynchronize"), HasSubstr("with cudaStreamNonBlocking")));
  expect_silence("hangs-per-thread forum");
}

TEST_P(WatchedPrograms, IdleOnesAndResidentKernelsGetNoReport) {
  expect_silence("healthy idle");
  expect_silence("healthy resident");
}

TEST_P(WatchedPrograms, CapturesAndShortLivedStreamsGiveTheSameResult) {
  expect_silence("healthy churn", "800\ndone\n");
}

TEST_P(WatchedPrograms, ASlowKernelIsAStallThatClears) {
  const Exit exit = watch("--timeout 500ms -- healthy slow-kernel");
  EXPECT_EQ(exit.out, "done\n");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("stall: kernel take has not ended in 500 ms, in healthy"),
                              HasSubstr("cleared after")));
}

TEST_P(WatchedPrograms, TheDebuggerAndTheDumpNameOneKernelOfMany) {
  for (const std::string way : {"", "--debugger none"}) {
    for (const std::string name : {"one-of-many", "one-in-a-graph"}) {
      SCOPED_TRACE(text("{} {}", way, name));
      EXPECT_EQ(
          watch(text("--kill --timeout 1s {} --format json --report r.json -- hangs {}", way, name)).status,
          1);
      const json kernel = results_in("r.json").at(0)["kernels"].at(0);
      EXPECT_EQ(kernel["name"], "filter");
      EXPECT_EQ(kernel["evidence"], "seen");
      EXPECT_THAT(kernel["stack"].dump(),
                  HasSubstr(text("\"line\":{},", line_marked("programs/hangs.cu", "filter: loop"))));
      EXPECT_EQ(kernel["kernels_behind"], name == "one-of-many" ? json(18) : json());
    }
  }
}

TEST_P(WatchedPrograms, AQueueThatMovesIsNoStall) {
  expect_silence("healthy backlog");
}

TEST_P(WatchedPrograms, AFaultIsNamedWhetherTheProgramHangsOrIgnoresIt) {
  const auto names_it =
      ContainsRegex("error: CUDA_ERROR_ILLEGAL_ADDRESS: .* had a GPU error in kernel publish");
  const Exit hung = watch("--kill --timeout 1s -- hangs poll-after-fault");
  EXPECT_EQ(hung.status, 1);
  EXPECT_THAT(hung.err, names_it);
  const Exit ignored = watch("--kill -- healthy ignored-fault");
  EXPECT_EQ(ignored.status, 0);
  EXPECT_THAT(ignored.err, names_it);
}

TEST_P(WatchedPrograms, ARunningProcessIsExplainedAndGoesOn) {
  const auto explain = [&](std::string_view command, std::string_view end, double delay = 3) {
    return with_programs(
        text("{} & sleep {}; timeout 60 streamjam watch --pid $!; echo $?; {}", command, delay, end));
  };
  EXPECT_THAT(explain("hangs one-of-many", "kill -9 $!").err,
              HasSubstr("stall: kernel filter has not ended"));
  EXPECT_THAT(explain("hangs callback", "kill -9 $!").err,
              AllOf(HasSubstr("deadlock: host-callback"), HasSubstr("callback note_result")));
  EXPECT_THAT(explain("healthy backlog", "wait $!", 1.5).out, ::testing::AnyOf("0\ndone\n", "done\n0\n"));
}

TEST_P(WatchedPrograms, ARunningProcessWithAFullQueueIsSparedTheDebugger) {
  const Exit exit = with_programs(
      "timeout 40 sh -c 'hangs full-queue & sleep 5; streamjam watch --pid $!; echo $?; wait $!'");
  EXPECT_EQ(exit.out, "3\ndone\n");
  EXPECT_THAT(exit.err, HasSubstr("may be waiting for room in a full queue"));
}

TEST_P(WatchedPrograms, ACrashListsWhatWasPending) {
  EXPECT_THAT(watch("-- healthy crash").err, AllOf(HasSubstr("error: crash"), HasSubstr("kernel take")));
}

TEST_P(WatchedPrograms, EachRankGetsItsOwnReport) {
  if (shell("command -v mpirun").status != 0) GTEST_SKIP() << "no mpirun";
  const Exit exit = with_programs(
      "export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1; timeout 60 streamjam watch --kill "
      "--format json "
      "--report r.json -- mpirun -n 1 healthy failed-launch : -n 1 sh -c 'sleep 2; hangs callback'");
  EXPECT_EQ(exit.status, 1) << exit.err;
  std::vector<std::string> verdicts;
  for (const json& result : results_in("r.json"))
    verdicts.push_back(result.value("scenario", "") + " " + result.value("verdict", ""));
  EXPECT_THAT(verdicts, AllOf(Contains("healthy completes"), Contains("hangs deadlock")));
}

TEST_P(WatchedPrograms, PyTorchGetsItsCause) {
  if (shell("python3 -c 'import importlib.util as u; assert u.find_spec(\"torch\")'").status != 0)
    GTEST_SKIP() << "no PyTorch";
  // The sleeping kernel ends by itself, after about 12 s, or 2 s in the twin.
  write("cache.py", R"(import sys, threading, time, torch
x = torch.ones(1 << 24, device='cuda')
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    y = x + 1
graph.replay()
print(int(y.sum()))
scratch = torch.empty(1 << 28, device='cuda')
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda._sleep(24_000_000_000 if len(sys.argv) == 1 else 4_000_000_000)
del scratch
if len(sys.argv) == 1:
    threading.Thread(target=torch.cuda.empty_cache).start()
time.sleep(3)
)");
  EXPECT_EQ(watch("--kill --timeout 1s --format json --report r.json -- python3 cache.py").status, 1);
  const json result = results_in("r.json").at(0);
  EXPECT_EQ(result["causes"], json{"implicit-sync"});
  EXPECT_THAT(result["cycle"].dump(), AllOf(HasSubstr("is in cudaFree"), HasSubstr("spin_kernel")));
  expect_silence("python3 cache.py fixed", "33554432\n");
}

}  // namespace
}  // namespace streamjam::testing
