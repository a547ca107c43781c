// A program that is ended by the deadline, a signal or a crash gets every thread's wait and stack.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Endings : public Watching {
 protected:
  static auto shows_line(const std::string& mark) {
    return HasSubstr(text("host_hangs.cpp:{} ", line_marked("programs/host_hangs.cpp", mark)));
  }

  static auto shows_the_idle_threads() {
    return AllOf(HasSubstr("thread service: in pthread_cond_wait"), shows_line("service"),
                 ContainsRegex("thread main: in read, waiting for descriptor [0-9]"),
                 shows_line("looks-idle"));
  }

  [[nodiscard]] Exit when_ready(std::string_view command, std::string_view action) const {
    return with_programs(
        text("streamjam watch {} & until grep -qs ready out; do sleep 0.02; done; sleep 0.2; {}; "
             "wait $!; echo $?",
             command, action));
  }
};

TEST_F(Endings, TheDeadlineEndsAHangThatLooksIdle) {
  const Exit exit =
      with_programs("streamjam watch --kill --timeout 100ms --deadline 1s -- host-hangs looks-idle");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("stall: the deadline of 1 s has passed"), shows_the_idle_threads(),
                              HasSubstr("thread poller: running"), HasSubstr("killed the program")));
}

TEST_F(Endings, TheDeadlineShowsEveryProcess) {
  EXPECT_EQ(with_programs("streamjam watch --deadline 1s --error-exitcode 9 --format json --report r.json -- "
                          "sh -c 'host-hangs looks-idle; true'")
                .status,
            9);
  const json results = results_in("r.json");
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["pending"]["threads"][0]["wait"], "process");
  EXPECT_EQ(results[1]["pending"]["threads"].size(), 3);
  for (const json& result : results) EXPECT_EQ(result["passed"], false);
}

TEST_F(Endings, AProgramThatEndsBeforeTheDeadlinePasses) {
  const Exit exit = with_programs("streamjam watch --deadline 60s -- host-hangs joins fixed");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
}

TEST_F(Endings, AHangThatStandsAtTheDeadlineKeepsItsVerdict) {
  const Exit exit = with_programs("streamjam watch --deadline 2s -- host-hangs mutexes");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("deadlock: lock-order"), Not(HasSubstr("stall:")),
                              Not(ContainsRegex("deadlock: .*deadlock: "))));
}

TEST_F(Endings, ASignalIsPassedOnAfterTheThreadsAreShown) {
  const Exit exit = when_ready("-- host-hangs looks-idle", "kill -TERM $!");
  EXPECT_EQ(exit.out, "ready\n143\n");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("inconclusive"), HasSubstr("signal 15"), shows_the_idle_threads()));
}

TEST_F(Endings, EvenSigkillLeavesTheWaits) {
  const Exit exit = when_ready("-- sh -c 'echo $$ > id; exec host-hangs looks-idle'", "kill -KILL $(<id)");
  EXPECT_EQ(exit.out, "ready\n137\n");
  EXPECT_THAT(exit.err, shows_the_idle_threads());
}

TEST_F(Endings, ACrashShowsItsLineAndTheOtherThreads) {
  const Exit exit = with_programs("ulimit -c 0; streamjam watch -- host-hangs crash; echo $?");
  EXPECT_EQ(exit.out, "139\n");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("error: crash"), HasSubstr("thread main: got the signal"),
                              shows_line("crash"), shows_line("service")));
}

TEST_F(Endings, AChildsCrashIsShownThoughTheCommandHidesIt) {
  const Exit exit = with_programs("ulimit -c 0; streamjam watch -- sh -c 'host-hangs crash; exit 4'");
  EXPECT_EQ(exit.status, 4);
  EXPECT_THAT(exit.err, AllOf(HasSubstr("error: crash"), shows_line("crash")));
}

}  // namespace
}  // namespace streamjam::testing
