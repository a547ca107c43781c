#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Suppressing : public Watching {
 protected:
  [[nodiscard]] Exit watch(const std::string& rules, std::string_view arguments) const {
    write("known.supp", rules);
    return with_programs(text("streamjam watch --suppressions known.supp {}", arguments));
  }

  [[nodiscard]] bool hides_failed_launch(const std::string& rules) const {
    const Exit exit = watch(rules, "--fail-on failed-launch -- fake failed-launch");
    EXPECT_LE(exit.status, 1) << exit.err;
    return exit.status == 0;
  }
};

TEST_F(Suppressing, APatternMatchesAFunctionAFileOrALine) {
  const int line = line_marked("driver_programs/program.cpp", "failed-launch");
  for (const std::string& pattern : {std::string("launch_too_wide"), std::string("^launch_*_wide$"),
                                     std::string("driver_programs/"), text("program.cpp:{}$", line)})
    EXPECT_TRUE(hides_failed_launch("failed-launch:" + pattern)) << pattern;
  for (const char* rule :
       {"failed-launch:^too_wide", "failed-launch:launch_too$", "implicit-sync:*", "# failed-launch:*"})
    EXPECT_FALSE(hides_failed_launch(rule)) << rule;
}

TEST_F(Suppressing, AFileMayBeSavedOrTypedInManyWays) {
  for (const char* rules :
       {"\xEF\xBB\xBF# Known\r\nversion: 1\r\n\r\nfailed-launch:launch_too_wide\r\n",
        "  failed-launch : launch_too_wide  # see the bug\n", "failed-launch: \"launch_too_wide\""})
    EXPECT_TRUE(hides_failed_launch(rules)) << rules;
}

TEST_F(Suppressing, ABadRuleIsRefusedWithItsLineBeforeAnythingRuns) {
  for (const auto& [rules, message] :
       std::map<std::string, std::string>{{"\nstal:main", "known.supp:2"},
                                          {"stal:main", "stall"},
                                          {"main", "a kind, a colon and a pattern"},
                                          {"stall:", "a kind, a colon and a pattern"},
                                          {"version:2", "version 1"}}) {
    const Exit exit = watch(rules, "-- echo ran");
    EXPECT_EQ(exit.status, 2) << rules;
    EXPECT_EQ(exit.out, "");
    EXPECT_THAT(exit.err, HasSubstr(message));
  }
}

TEST_F(Suppressing, AHiddenHangIsCountedAndTheDeadlineStillEndsIt) {
  const Exit exit =
      watch("deadlock:host_hangs_locks.cpp",
            "--kill --timeout 200ms --deadline 2s --format json --report r.json -- host-hangs mutexes");
  EXPECT_EQ(exit.status, 1);
  const json result = results_in("r.json").at(0);
  EXPECT_EQ(result["suppressed"], 1);
  EXPECT_THAT(result.value("reason", ""), HasSubstr("deadline"));
}

TEST_F(Suppressing, ARuleForAnotherPlaceHidesNothing) {
  EXPECT_THAT(watch("deadlock:elsewhere\nstall:*", "--kill -- host-hangs mutexes").err,
              ::testing::AllOf(HasSubstr("deadlock: lock-order"), Not(HasSubstr("deadline"))));
}

}  // namespace
}  // namespace streamjam::testing
