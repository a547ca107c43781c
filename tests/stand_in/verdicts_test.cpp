// On the stand-in, the programs of tests/watch get the verdicts that gpu_test.cpp expects of a GPU.

#include "tests/stand_in/modelled.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr std::string_view kernels_of_hangs =
    "  filter: {waits: {at: arg0, reaches: arg1}}\n  publish_late: {sets: {at: arg0}}\n";

std::vector<WatchedHang> hangs_without_green_contexts() {
  auto hangs = watched_hangs;
  std::erase_if(hangs, [](const WatchedHang& hang) { return hang.name == "green"; });
  return hangs;
}

class ModelledHangs : public Modelled, public ::testing::WithParamInterface<WatchedHang> {};
INSTANTIATE_TEST_SUITE_P(model, ModelledHangs, ::testing::ValuesIn(hangs_without_green_contexts()),
                         name_of_hang);

TEST_P(ModelledHangs, GetTheirCauseAndTheirTwinsNoReport) {
  const auto& [name, program, verdict, causes, culprit] = GetParam();
  const Exit exit = watch(text("--kill --timeout 1s --format json --report r.json -- {} {}", program, name),
                          kernels_of_hangs);
  ASSERT_EQ(exit.status, 1) << exit.err << read("r.json");
  const json result = first_result_in("r.json");
  SCOPED_TRACE(result["cycle"].dump(1));
  EXPECT_EQ(result["verdict"], verdict);
  EXPECT_EQ(result["causes"], causes);
  EXPECT_THAT(suspects_in(result), Contains(StartsWith(culprit)));
  EXPECT_THAT(result["not_seen"].dump(), HasSubstr("no kernel ran"));
  const Exit twin = watch(text("--kill --timeout 5s -- {} {} fixed", program, name), kernels_of_hangs);
  EXPECT_EQ(twin.status, 0) << twin.err;
  EXPECT_EQ(twin.out, "done\n");
}

class ModelledWarnings : public Modelled, public ::testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(model, ModelledWarnings,
                         ::testing::Values("implicit-sync", "lazy-loading", "blocking-copy", "legacy-stream",
                                           "launch-queue-full", "unrecorded-event", "failed-launch",
                                           "pending-at-exit", "call-in-callback", "spoiled-capture",
                                           "cuda-after-fork"),
                         [](const auto& named) { return as_test_name(named.param); });

TEST_P(ModelledWarnings, NameTheirLineAndSpareTheTwin) {
  const std::string& name = GetParam();
  EXPECT_EQ(watch(text("--fail-on {0} --format json --report r.json -- healthy {0}", name)).status, 1);
  const json warnings = json::parse(read("r.json"))["results"].back()["warnings"];
  ASSERT_THAT(warnings, SizeIs(1));
  EXPECT_EQ(warnings[0]["line"], line_marked("programs/healthy.cu", name));
  const Exit twin = watch(text("--fail-on {0} -- healthy {0} fixed", name));
  EXPECT_EQ(twin.status, 0) << twin.err;
}

TEST_F(Modelled, CapturesAndShortLivedStreamsGiveTheSameResultAsOnAGpu) {
  const Exit exit = watch("--kill -- healthy churn", "  add: {sets: {at: arg0, adds: arg1}}");
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(exit.out, "800\ndone\n");
}

TEST_F(Modelled, AQueueThatMovesIsNoStall) {
  EXPECT_EQ(watch("--kill --timeout 1s -- healthy backlog").status, 0);
}

TEST_F(Modelled, TheRunningKernelIsNamedInsideAGraph) {
  EXPECT_THAT(watch("--kill --timeout 500ms -- hangs one-in-a-graph", kernels_of_hangs).err,
              HasSubstr("stall: kernel filter has not ended"));
}

TEST_F(Modelled, AKernelThatUsesABadAddressFaults) {
  EXPECT_THAT(watch("--kill --timeout 500ms -- hangs poll-after-fault").err,
              ContainsRegex("error: CUDA_ERROR_ILLEGAL_ADDRESS: .* had a GPU error in kernel publish"));
}

TEST_F(Modelled, ACycleThroughAPollIsOnlyAStall) {
  EXPECT_EQ(watch("--kill -- cases gives-up-polling").status, 0);
  EXPECT_THAT(watch("--kill --timeout 300ms -- cases gives-up-polling").err,
              ContainsRegex("^streamjam: stall: .*likely host-callback"));
}

TEST_F(Modelled, ASyncAfterAWaitForTheCallbackGetsNoWarning) {
  const Exit exit = watch("--kill --fail-on predicted-deadlock -- cases waits-then-syncs");
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(Modelled, AResetThatBlocksGetsNoAdviceAboutMemory) {
  EXPECT_THAT(watch("--kill -- cases resets-under-lock").err,
              AllOf(HasSubstr("fix: make this call only while"), ::testing::Not(HasSubstr("memory"))));
}

TEST_F(Modelled, AFirstLaunchBehindAFreeIsLaidToTheFree) {
  EXPECT_THAT(watch("--kill --timeout 1s -- cases first-launch-behind-free").err,
              ContainsRegex("likely implicit-sync, .*thread cleaner .* is in cudaFree"));
}

TEST_F(Modelled, AProgramThatWasBuiltWithThreadSanitizerRunsClean) {
  write("shared.cpp", R"(#include <thread>
extern "C" int cuInit(int), cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*),
    cuLaunchHostFunc(void*, void (*)(void*), void*), cuCtxSynchronize();
int main() {
  void* context = nullptr;
  int count = 0;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  std::thread([&] {
    cuCtxSetCurrent(context);
    cuLaunchHostFunc(nullptr, [](void* given) { ++*static_cast<int*>(given); }, &count);
    cuCtxSynchronize();
  }).join();
  return count - 1;
})");
  if (shell("echo 'int main() {}' | c++ -xc++ -fsanitize=thread - -o empty && setarch -R ./empty").status !=
      0)
    GTEST_SKIP() << "ThreadSanitizer does not work here";
  const Exit exit = shell(
      "c++ -fsanitize=thread shared.cpp $(dirname $(command -v streamjam))/model/libcuda.so.1 -o shared && "
      "TSAN_OPTIONS=ignore_interceptors_accesses=1 setarch -R streamjam watch --engine model -- ./shared");
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(Modelled, TheProfileChoosesTheRules) {
  EXPECT_EQ(watch("--kill --timeout 5s --profile portable -- hangs free").status, 0);
}

TEST_F(Modelled, MemoryDoesNotGrowWithLaunches) {
  std::istringstream said(watch("-- cases many-launches").out);
  double rate = 0;
  long grown_kib = -1;
  said >> rate >> grown_kib;
  EXPECT_THAT(grown_kib, AllOf(::testing::Ge(0), ::testing::Lt(2048)));
}

class SeveralGpus : public Modelled {
 protected:
  [[nodiscard]] Exit watch_case(std::string_view arguments) const {
    return watch(text("--kill {}", arguments), "gpus: 2");
  }
};

TEST_F(SeveralGpus, AWaitForAnotherGpusEventLeadsToItsKernel) {
  EXPECT_THAT(watch_case("--timeout 500ms -- cases event-of-another-gpu").err,
              AllOf(HasSubstr("stall: kernel consume has not ended"),
                    ContainsRegex("thread main .*cudaStreamSynchronize.*\n.*kernel stage ")));
  EXPECT_EQ(watch_case("-- cases event-of-another-gpu fixed").status, 0);
}

TEST_F(SeveralGpus, ACycleThroughTwoGpusIsADeadlock) {
  EXPECT_THAT(watch_case("-- cases callback-on-another-gpu").err, HasSubstr("deadlock: host-callback"));
  EXPECT_EQ(watch_case("-- cases callback-on-another-gpu fixed").status, 0);
}

TEST_F(SeveralGpus, AThreadThatIsBlockedOnEitherIsListedSo) {
  ASSERT_EQ(watch_case("--timeout 500ms --format json --report r.json -- cases blocked-on-each-gpu").status,
            1);
  const json threads = first_result_in("r.json")["pending"]["threads"];
  ASSERT_THAT(threads, SizeIs(2));
  for (const json& thread : threads) EXPECT_EQ(thread["call"], "cudaStreamSynchronize");
}

TEST_F(SeveralGpus, AFreeWaitsForTheGpuThatItsMemoryIsOn) {
  EXPECT_THAT(watch_case("-- cases free-on-another-gpu").err,
              HasSubstr("deadlock: implicit-sync + host-callback"));
  const Exit twin = watch_case("-- cases free-on-another-gpu fixed");
  EXPECT_EQ(twin.status, 0);
  EXPECT_THAT(twin.err, Not(HasSubstr("deadlock")));
}

}  // namespace
}  // namespace streamjam::testing
