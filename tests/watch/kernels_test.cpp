// What `watch` says of kernels and of jobs, on the stand-in and with a script in place of cuda-gdb.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class FakeKernels : public Watching {
 protected:
  /// `prelude` runs first, with the process in $process and this run's number in $look. It may set $grid.
  [[nodiscard]] Exit watch(std::string_view prelude, std::string_view arguments,
                           std::string_view timeout = "300ms") const {
    write("gdb", text(R"x(#!/bin/bash
while [ "$1" != -p ]; do shift; done
process=$2; echo >> looks; look=$(wc -l < looks); grid=1
{}
echo '^done,InfoCudaKernelsTable={{body=[row={{kernel="0",grid="'$grid'",gridDim="(1,1,1)",blockDim="(32,1,1)",invocation="consume()"}}]}}'
echo '^done,CudaFocus={{kernel="0"}}'
echo '^done,stack=[frame={{func="consume",file="/src/spin.cu",line="7"}}]'
)x",
                      prelude));
    return with_programs(
        text("chmod +x gdb; streamjam watch --debugger ./gdb --timeout {} {}", timeout, arguments));
  }
};

TEST_F(FakeKernels, AKernelThatTwoLooksSeeIsNamedWithItsLine) {
  const Exit exit = watch("", "--kill -- fake queue");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("stall: kernel consume has not ended in 300 ms"),
                              HasSubstr("at spin.cu:7 in consume"), HasSubstr("1 kernel is queued behind it"),
                              Not(HasSubstr("cannot watch"))));
  EXPECT_EQ(read("looks"), "\n\n");
}

TEST_F(FakeKernels, JsonSaysWhatWasSeenAndWhatWasInferred) {
  EXPECT_EQ(watch("", "--kill --format json --report seen.json -- fake queue").status, 1);
  const json seen = results_in("seen.json").at(0);
  EXPECT_EQ(seen["kernels_seen_by"], "cuda-gdb");
  EXPECT_EQ(seen["kernels"][0]["evidence"], "seen");
  EXPECT_EQ(seen["kernels"][0]["launch"]["line"], line_marked("driver_programs/program.cpp", "consume"));
  EXPECT_EQ(seen["kernels"][0]["waiters"], json{"main"});
  EXPECT_EQ(seen["cycle"].back()["observed"], true);

  EXPECT_EQ(watch("echo 'ptrace: Operation not permitted.'; exit",
                  "--kill --format json --report not.json -- fake queue")
                .status,
            1);
  const json unseen = results_in("not.json").at(0);
  EXPECT_EQ(unseen["cycle"].back()["waiter"], "one of these 2 kernels");
  EXPECT_EQ(unseen["cycle"].back()["observed"], false);
  EXPECT_EQ(unseen["kernels"][0]["evidence"], "inferred");
  EXPECT_THAT(unseen["not_seen"].dump(), HasSubstr("cuda-gdb could not attach"));
}

TEST_F(FakeKernels, AQueueThatMovesIsNoStall) {
  const Exit exit = watch("grid=$look; [ $look -lt 4 ] || touch go", "--kill -- fake queue");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
}

TEST_F(FakeKernels, OneLookThatFailsDoesNotEndAQueueThatMoves) {
  for (const int failing : {1, 3}) {
    const auto prelude = text("grid=$look; [ $look != {} ] || exit; [ $look -lt 5 ] || touch go", failing);
    EXPECT_EQ(watch(prelude, "--kill -- fake queue; status=$?; rm go looks; exit $status").status, 0)
        << failing;
  }
}

TEST_F(FakeKernels, AProgramThatEndsDuringALookExitsOnlyAfterIt) {
  EXPECT_EQ(watch("touch go; sleep 2; kill -0 $process && echo alive > found", "--kill -- fake queue").status,
            0);
  EXPECT_EQ(read("found"), "alive\n");
}

TEST_F(FakeKernels, ACrashDuringALookIsNotLaidToTheProgram) {
  EXPECT_THAT(watch("kill -SEGV $process; sleep 1", "--kill -- fake queue").err,
              AllOf(HasSubstr("inconclusive: "), HasSubstr("a look by cuda-gdb")));
}

TEST_F(FakeKernels, ACrashJustAfterALookIsNotLaidToTheProgram) {
  EXPECT_THAT(watch("(sleep 0.5; kill -SEGV $process) &", "--kill -- fake queue", "4s").err,
              AllOf(HasSubstr("inconclusive: "), HasSubstr("a look by cuda-gdb")));
}

TEST_F(FakeKernels, AQueueThatStopsMovingIsAStall) {
  EXPECT_THAT(watch("grid=$((look < 2 ? 1 : 2))", "--kill -- fake queue").err, HasSubstr("has not ended"));
  EXPECT_EQ(read("looks"), "\n\n\n");
}

TEST_F(FakeKernels, ADebuggerThatFailsCanNeitherKillTheProcessNorLeaveItStopped) {
  const Exit exit =
      watch("kill -KILL $process; kill -STOP $process; echo 'fatal: no back end'; exit",
            "-- fake queue & until grep -qs 'no back end' err; do sleep 0.02; done; touch go; wait $!");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.out, "done\n");
}

TEST_F(FakeKernels, ADebuggerThatIsEndedDuringACallLeavesTheThreadAsItWas) {
  if (shell("gdb -nx -batch -ex run /bin/true").status != 0) GTEST_SKIP() << "no gdb that may trace";
  // cuda-gdb makes such a call of its own as it attaches.
  write("gdb", R"(#!/bin/bash
exec gdb -ex 'sharedlibrary libc' -ex 'call (int)sleep(10)' "$@"
)");
  const Exit exit = with_programs(
      "chmod +x gdb; (sleep 11; touch go) & streamjam watch --debugger ./gdb --timeout 300ms -- fake stall");
  EXPECT_EQ(exit.status, 0) << exit.err;
  EXPECT_EQ(exit.out, "launched\ndone\n");
}

TEST_F(FakeKernels, ASlowCallIsAStallOnlyOnceCudaHasStarted) {
  EXPECT_EQ(watch("", "--kill -- fake slow-start").status, 0);
  EXPECT_EQ(watch("", "--kill -- fake slow-call").status, 1);
}

TEST_F(FakeKernels, CuptiKeepsTheDebuggerAway) {
  EXPECT_THAT(watch("", "--kill --cupti $fake_cupti -- fake queue").err,
              HasSubstr("not seen: run without CUPTI"));
  EXPECT_NE(shell("ls looks").status, 0);
}

TEST_F(FakeKernels, DumpsAreSetUpOnlyWithKillAndNoMpsInAPrivateFolder) {
  const auto folder = [&](std::string_view start) {
    return shell(text("mkdir -p t; export TMPDIR=$PWD/t; {} --debugger none -- sh -c 'stat -c %a "
                      "${{CUDA_COREDUMP_FILE%/*}}'; ls t",
                      start))
        .out;
  };
  EXPECT_EQ(folder("streamjam watch --kill"), "700\n");
  EXPECT_EQ(folder("streamjam watch"), "");
  EXPECT_EQ(folder("CUDA_MPS_PIPE_DIRECTORY=/mps streamjam watch --kill"), "");
}

TEST_F(FakeKernels, TheDriverIsNotLeftToLoadATool) {
  EXPECT_THAT(with_programs("streamjam watch -- fake tool").out, HasSubstr("no tool"));
}

TEST_F(FakeKernels, AFaultIsNamedThoughTheProgramIgnoresIt) {
  const Exit exit = watch("", "--kill -- fake fault");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("had a GPU error in kernel stray"), Not(HasSubstr("warning")),
                    HasSubstr(text("program.cpp:{} ", line_marked("driver_programs/program.cpp", "stray")))));
  EXPECT_EQ(watch("", "--fail-on gpu-error -- fake fault").status, 1);
}

TEST_F(FakeKernels, APollAfterAFaultIsAHang) {
  const Exit exit = watch("", "--kill -- fake poll-after-fault");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("streamjam: error: "), HasSubstr("GPU error in kernel stray"),
                              HasSubstr("over and over")));
}

TEST_F(FakeKernels, AJobGetsOneReportWithTheOddRankFirst) {
  write("job", "for rank in 0 1 3; do RANK=$rank fake queue & done; RANK=2 fake sleep");
  const auto is_merged = ContainsRegex(
      "^streamjam: 4 processes are in 2 states.*\\(rank 2, .* stall: .*\\(ranks 0 1 3, processes");
  EXPECT_THAT(with_programs("streamjam watch --debugger none --timeout 1s --kill -- sh job").err, is_merged);
  EXPECT_THAT(with_programs("streamjam watch --debugger none --timeout 1s --deadline 3s -- sh job").err,
              is_merged);
}

}  // namespace
}  // namespace streamjam::testing
