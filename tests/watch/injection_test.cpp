// The injected library and the watcher together, on the stand-in for the driver.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

class Injected : public Watching {
 protected:
  [[nodiscard]] Exit watch(std::string_view arguments) const {
    return with_programs(
        text("until_in() {{ until grep -qs \"$2\" $1; do sleep 0.02; done; }}; streamjam watch --debugger "
             "none --cupti "
             "$fake_cupti {}",
             arguments));
  }

  static std::string at(const std::string& comment) {
    return text("program.cpp:{} ", line_marked("driver_programs/program.cpp", comment));
  }
};

TEST_F(Injected, AStallIsToldOnceAndThenItsClearing) {
  const Exit exit = watch("--timeout 200ms -- fake stall & until_in err fix:; touch go; wait $!");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.out, "launched\ndone\n");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("stall: a call has been blocked for 200 ms; likely legacy-stream"),
                              ContainsRegex("kernel publish +" + at("publish")),
                              ContainsRegex("kernel consume +" + at("consume") + "in consuming_stream"),
                              HasSubstr("cleared after"),
                              Not(ContainsRegex("streamjam: stall: .*streamjam: stall: "))));
}

TEST_F(Injected, ACallbackAndALockAreADeadlockBeforeAnyTimeout) {
  EXPECT_EQ(watch("--kill --error-exitcode 9 --timeout 1000s --format json --report r.json --record r.yaml "
                  "-- fake callback")
                .status,
            9);
  const json result = results_in("r.json").at(0);
  EXPECT_EQ(result["verdict"], "deadlock");
  EXPECT_EQ(result["causes"], json{"host-callback"});
  EXPECT_THAT(shell("streamjam check r.yaml").out, HasSubstr("deadlock: host-callback"));
}

TEST_F(Injected, WithoutPreloadingTheSameHangIsAStall) {
  EXPECT_THAT(watch("--kill --no-mutexes --timeout 300ms -- fake callback").err,
              AllOf(ContainsRegex("stall: .*likely host-callback"),
                    HasSubstr("callback lambda in callback: running")));
}

TEST_F(Injected, ASignalAsksForThePresentState) {
  const Exit exit =
      watch("-- fake stall & until_in out launched; kill -USR1 $!; until_in err pending:; touch go; wait $!");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("still running"), HasSubstr("kernel consume")));
}

TEST_F(Injected, TimeSpentStoppedIsNoStall) {
  const Exit exit = watch(
      "--kill --timeout 2s -- sh -c 'echo $$ > id; exec fake stall' & until_in out launched; "
      "kill -STOP $(<id); sleep 2.5; touch go; kill -CONT $(<id); wait $!");
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(Injected, EachChildHasItsOwnResultAndAllAreKilled) {
  const Exit exit = watch(
      "--kill --format json -- sh -c 'fake churn; (setsid sleep 1000 & echo $! > id); fake callback'; echo "
      "$?; kill -0 $(<id) 2>/dev/null");
  EXPECT_EQ(exit.out, "done\n1\n");
  EXPECT_NE(exit.status, 0);
  const json results = json::parse(exit.err)["results"];
  ASSERT_THAT(results, SizeIs(2));
  EXPECT_EQ(results[0]["verdict"], "completes");
  EXPECT_EQ(results[1]["verdict"], "deadlock");
}

TEST_F(Injected, WarningsComeOnceForEachLineAndCanFail) {
  const Exit exit = watch("--fail-on unrecorded-event -- fake warnings");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err,
              AllOf(HasSubstr("2 warnings"), ContainsRegex(at("failed-launch") + ".*INVALID_VALUE .3 times"),
                    ContainsRegex(at("implicit-sync") + ".*another thread's kernel consume .* lost")));
  EXPECT_EQ(watch("--fail-on legacy-stream,failed-launch -- fake warnings").status, 1);
}

TEST_F(Injected, AHealthyProgramIsLeftInSilence) {
  const Exit exit = watch("--kill --fail-on all -- fake churn");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, IsEmpty());
}

TEST_F(Injected, ACrashIsReportedAndPassedOn) {
  const Exit exit = watch("-- fake crash; echo $?");
  EXPECT_EQ(exit.out, "134\n");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("error: crash"), HasSubstr("kernel consume")));
  EXPECT_THAT(watch("-- sh -c 'fake crash; true'").err, HasSubstr("error: crash"));
}

TEST_F(Injected, AFailureToAttachIsSaidPlainly) {
  const Exit held = watch("--kill -- fake profiled");
  EXPECT_EQ(held.status, 3);
  EXPECT_THAT(held.err, HasSubstr("another tool holds CUPTI"));
  const Exit missing = with_programs("streamjam watch --cupti nowhere.so -- fake churn");
  EXPECT_EQ(missing.status, 0);
  EXPECT_EQ(missing.out, "done\n");
  EXPECT_THAT(missing.err, HasSubstr("CUPTI is missing"));
}

TEST_F(Injected, AProcessWithNoRoomForATraceIsSaidToBeUnwatched) {
  const Exit exit = watch("--kill -- sh -c 'fake churn; ulimit -f 1000; fake churn'");
  EXPECT_EQ(exit.status, 3);
  EXPECT_EQ(exit.out, "done\ndone\n");
  EXPECT_THAT(exit.err, HasSubstr("it made no trace"));
}

TEST_F(Injected, UnusualProgramsGoTheSameWay) {
  for (const std::string name :
       {"robust-mutex", "loader-lock", "signal-stack", "small-stack", "closed-descriptors"}) {
    const Exit exit = watch("-- timeout 60 unusual " + name);
    EXPECT_EQ(exit.status, 0) << name;
    EXPECT_EQ(exit.out, with_programs("unusual " + name).out) << name;
  }
}

TEST_F(Injected, CallbacksThatKeepReturningAreNoStall) {
  const Exit exit = watch("--kill --timeout 2s -- unusual many-callbacks");
  EXPECT_EQ(exit.status, 0) << exit.err;
}

TEST_F(Injected, JsonTellsOfAHangWhileItStands) {
  const Exit exit =
      watch("--timeout 200ms --format json -- fake stall & until_in err legacy-stream; touch go; wait $!");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(exit.err, HasSubstr("cleared_after_seconds"));
}

TEST_F(Injected, AProcessThatOutlivesTheCommandIsNoPass) {
  const std::string leave_behind =
      " -- sh -c 'rm -f started; fake stall > started & until [ -s started ]; do sleep 0.02; done'";
  EXPECT_EQ(watch("--kill --timeout 1s" + leave_behind).status, 1);
  const Exit exit = watch("--fail-on all --timeout 200ms" + leave_behind + "; echo $?; touch go; sleep 0.2");
  EXPECT_EQ(exit.out, "3\n");
  EXPECT_THAT(exit.err, HasSubstr("outlived the command"));
}

TEST_F(Injected, WhatItRecordsIsAlwaysAScenario) {
  ASSERT_EQ(watch("--record many.yaml -- unusual many-threads").status, 0);
  EXPECT_EQ(shell("streamjam run --engine model many.yaml").status, 0);
  ASSERT_EQ(watch("--kill --record own.yaml -- unusual own-mutex").status, 1);
  EXPECT_THAT(shell("streamjam check own.yaml").out, HasSubstr("deadlock"));
}

TEST_F(Injected, AReportThatCannotBeWrittenGoesToStandardError) {
  const Exit exit = watch("--kill --report /dev/full -- fake callback");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("cannot write '/dev/full'"), HasSubstr("deadlock: host-callback")));
}

}  // namespace
}  // namespace streamjam::testing
