// `run -- COMMAND`, and the predictions of `watch`, on races that need no GPU.

#include "host/steer/moved_lines.hpp"
#include "host/steer/place.hpp"
#include "tests/watch/watching_python.hpp"

namespace streamjam::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

struct HostRace {
  std::string name;
  std::string verdict;
  std::string cause;
  bool is_predicted = false;
};

class Provoking : public Watching {
 protected:
  [[nodiscard]] json provoke(std::string_view arguments, int status) const {
    const Exit exit = with_programs(text("timeout 120 streamjam run --format json {}", arguments));
    EXPECT_EQ(exit.status, status) << exit.out << exit.err;
    return json::parse(exit.out).at("results").at(0);
  }

  [[nodiscard]] json predictions_of(std::string_view command) const {
    const Exit exit = with_programs(text("streamjam watch --format json -- {}", command));
    EXPECT_EQ(exit.status, 0) << exit.err;
    return json::parse(exit.err).at("results").at(0).at("warnings");
  }
};

class HostRaces : public Provoking, public ::testing::WithParamInterface<HostRace> {};

INSTANTIATE_TEST_SUITE_P(run, HostRaces,
                         ::testing::Values(HostRace{"two-mutexes", "deadlock", "lock-order", true},
                                           HostRace{"after-many-rounds", "deadlock", "lock-order", true},
                                           HostRace{"three-mutexes", "deadlock", "lock-order", true},
                                           HostRace{"join-under-lock", "deadlock", "circular-wait", true},
                                           HostRace{"wait-under-lock", "stall", "missing-signal", true},
                                           HostRace{"lost-wake-up", "stall", "missing-signal"},
                                           HostRace{"unchecked-wait", "stall", "missing-signal"}),
                         [](const auto& test) { return as_test_name(test.param.name); });

TEST_P(HostRaces, HangWithinTenTriesAndAgainInTheReplay) {
  const auto& [name, verdict, cause, is_predicted] = GetParam();
  const json result = provoke(text("--tries 10 --timeout 700ms --save-replay h.replay -- races {}", name), 1);
  EXPECT_EQ(result["verdict"], verdict);
  EXPECT_THAT(result["causes"], Contains(cause));
  EXPECT_THAT(result.value("replay_command", ""),
              HasSubstr("--replay h.replay --timeout 700ms -- races " + name));
  EXPECT_EQ(provoke(text("--replay h.replay --timeout 700ms -- races {}", name), 1)["verdict"], verdict);
  EXPECT_THAT(predictions_of("races " + name), SizeIs(is_predicted ? 1 : 0));
}

TEST_P(HostRaces, HaveTwinsThatStayClean) {
  const json result = provoke(text("--tries 8 -- races {} fixed", GetParam().name), 0);
  EXPECT_EQ(result["verdict"], "completes");
  EXPECT_EQ(result["tries"], 8);
  EXPECT_THAT(result["warnings"], IsEmpty());
  EXPECT_TRUE(
      std::ranges::any_of(result["sites"], [](const json& site) { return site["held_in_tries"] > 0; }));
}

TEST_F(Provoking, PredictsNothingThatCannotHappen) {
  for (const char* program : {"races", "races-unoptimized"}) {
    for (const char* name : {"common-lock", "one-thread", "joined-first", "reused-address", "not-yet-shared",
                             "tries-and-readers"})
      EXPECT_THAT(predictions_of(text("{} {}", program, name)), IsEmpty()) << program << " " << name;
  }
}

TEST_F(Provoking, ShowsBothOrdersAndFailsOnThemIfAsked) {
  const json order = predictions_of("races-unoptimized two-mutexes").at(0).at("order");
  ASSERT_THAT(order, SizeIs(2));
  EXPECT_EQ(order[0]["who"], "thread early");
  EXPECT_EQ(order[0]["first"]["line"], line_marked("programs/races.cpp", "two: early first"));
  EXPECT_EQ(order[0]["then"]["line"], line_marked("programs/races.cpp", "two: early second"));
  EXPECT_EQ(order[1]["then"]["what"], "waits for mutex host_cases::weights");
  const Exit exit = with_programs("streamjam watch --fail-on predicted-deadlock -- races two-mutexes");
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, ::testing::ContainsRegex("thread early +thread late"));
  write("known", "predicted-deadlock:*two_mutexes*\n");
  EXPECT_EQ(with_programs("streamjam watch --fail-on all --suppressions known -- races two-mutexes").status,
            0);
}

TEST_F(Provoking, BlamesTheLoneWaiterBeforeAnIdlePool) {
  EXPECT_EQ(provoke("--timeout 700ms -- races beside-idle-pool", 1)["cycle"].back()["line"],
            line_marked("programs/races.cpp", "drain: wait"));
}

TEST_F(Provoking, ReplaysAHoldWhoseCountIsNoLongerRight) {
  std::ignore = provoke("--save-replay h.replay -- races after-many-rounds", 1);
  for (const int occurrence : {4000, 5005}) {
    ASSERT_EQ(
        shell(text("sed -E 's/occurrence: 49[0-9]+/occurrence: {0}/' h.replay | tee e.replay | grep {0}",
                   occurrence))
            .status,
        0);
    EXPECT_EQ(provoke("--replay e.replay -- races after-many-rounds", 1)["verdict"], "deadlock")
        << occurrence;
  }
}

TEST_F(Provoking, TakesAScriptThatIsNotExecutableForACommand) {
  write("serve.py", "print({1: 2})\n");
  EXPECT_THAT(shell("streamjam run -- ./serve.py").err, HasSubstr("Permission denied"));
}

TEST_F(Provoking, GivesTheFewestHoldsInWords) {
  const json holds = provoke("-- races two-mutexes", 1)["holds"];
  ASSERT_THAT(holds, SizeIs(1));
  EXPECT_EQ(holds[0]["at"]["line"], line_marked("programs/races.cpp", "two: early second"));
  EXPECT_THAT(
      holds[0].value("words", ""),
      ::testing::MatchesRegex(
          "hold thread early before pthread_mutex_lock at races.cpp:.*, until thread late reaches .*"));
}

TEST_F(Provoking, ReplaysAfterARebuildThatMovesTheLines) {
  const std::string source = text("{}/tests/watch/programs/races.cpp", STREAMJAM_SOURCE_DIR);
  if (shell("command -v c++").status != 0) GTEST_SKIP() << "no compiler";
  std::ignore = provoke("--save-replay h.replay -- races two-mutexes", 1);
  ASSERT_EQ(
      shell(text("{{ echo; echo; cat {}; }} >races.cpp && c++ -std=c++20 -g -O1 -I{} races.cpp -o rebuilt",
                 shell_word(source), shell_word(STREAMJAM_SOURCE_DIR)))
          .status,
      0);
  const json result = provoke("--replay h.replay -- ./rebuilt two-mutexes", 1);
  EXPECT_EQ(result["verdict"], "deadlock");
  EXPECT_EQ(result["replay"]["holds"][0]["moved"][0]["to"]["line"],
            line_marked("programs/races.cpp", "two: early second") + 2);
}

TEST_F(Provoking, ReplaysAtEachCallThatMayBeTheOneThatWasMeant) {
  if (shell("command -v c++").status != 0) GTEST_SKIP() << "no compiler";
  // The replay names line 7, which has since got a harmless call. The one that hangs is on line 9.
  write("join.cpp", R"(#include <pthread.h>
#include <unistd.h>
pthread_mutex_t one, two, other;
void* late(void*) { usleep(60000); pthread_mutex_lock(&two);
  pthread_mutex_lock(&one); pthread_mutex_unlock(&one); pthread_mutex_unlock(&two); return 0; }
int main() { pthread_t thread; pthread_create(&thread, 0, late, 0);
  pthread_mutex_lock(&other);
  pthread_mutex_lock(&one);
  pthread_mutex_lock(&two);
  pthread_mutex_unlock(&two); pthread_mutex_unlock(&one); pthread_join(thread, 0); }
)");
  ASSERT_EQ(shell("c++ -g -pthread join.cpp -o join").status, 0);
  write("h.replay", R"(version: 1
holds: [{at: {call: pthread_mutex_lock, stack: [{function: main, file: join.cpp, line: 7}]}, at-most: 200ms}]
verdict: deadlock
)");
  const json result = provoke("--replay h.replay -- ./join", 1);
  EXPECT_EQ(result["verdict"], "deadlock");
  EXPECT_EQ(result["replay"]["holds"][0]["moved"][0]["to"]["line"], 9);
}

TEST_F(Provoking, SaysThatAMissingProgramCannotBeRun) {
  const Exit exit = shell("streamjam run -- ./missing");
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, HasSubstr("cannot run"));
}

TEST(MovedLines, AreFoundByTheirOrderOrByTheirNeighbours) {
  using steer::line_after_edit;
  EXPECT_EQ(line_after_edit(47, {46, 47, 50, 51}, {47, 48, 51, 52}), 48);
  EXPECT_EQ(line_after_edit(51, {46, 47, 50, 51}, {46, 47, 51, 52}), 52);
  EXPECT_EQ(line_after_edit(50, {46, 47, 50}, {56, 57, 60, 70}), 60);
  EXPECT_EQ(line_after_edit(47, {46, 47, 50}, {46, 50}), std::nullopt);
  EXPECT_EQ(line_after_edit(47, {}, {20, 49}), 49);
  EXPECT_EQ(line_after_edit(47, {}, {}), std::nullopt);
}

TEST(Places, AreStillAlikeWhenATailCallHidesACaller) {
  const auto are_alike = [](std::string_view one, std::string_view other) {
    const auto place_in = [](std::string_view functions) {
      steer::Place place{.call = "cuMemFree"};
      for (const char function : functions) place.frames.push_back({{function}, "pool.cu", 1});
      return place;
    };
    return place_in(one).is_like_but_for_lost_callers(place_in(other));
  };
  EXPECT_TRUE(are_alike("ab", "a"));
  EXPECT_TRUE(are_alike("ac", "abc"));
  EXPECT_TRUE(are_alike("abc", "acd"));
  EXPECT_FALSE(are_alike("ab", "ac"));
  EXPECT_FALSE(are_alike("abc", "ade"));
  EXPECT_FALSE(are_alike("ab", "b"));
}

TEST_F(Provoking, SaysWhetherAReplayReachedItsOrder) {
  std::ignore = provoke("--save-replay h.replay -- races join-under-lock", 1);
  const json fixed = provoke("--replay h.replay -- races join-under-lock fixed", 0);
  EXPECT_EQ(fixed["replay"]["reached"], true);
  EXPECT_THAT(fixed.value("summary", ""), HasSubstr("no longer hangs"));
  const json other = provoke("--replay h.replay -- races joined-first", 4);
  EXPECT_EQ(other["replay"]["reached"], false);
  EXPECT_THAT(other["account"], Contains(HasSubstr("its site is gone")));
}

TEST_F(Provoking, CountsNoHoldTowardAStall) {
  write("h.replay", R"(holds:
  - at: {call: pthread_mutex_lock, stack: [{function: "host_cases::nest", file: races.cpp, line: 1},
           {function: "host_cases::joined_first", file: races.cpp, line: 1}, {function: "host_cases::run_case", file: host_cases.hpp, line: 1}]}
    at-most: 1500ms
verdict: stall
)");
  const json result = provoke(
      "--replay h.replay --tries 1 --timeout 300ms --deadline 1s -- races-unoptimized joined-first", 0);
  EXPECT_EQ(result["replay"]["holds"][0]["times"], 1);
}

TEST_F(Provoking, TellsAFailureWithNoHoldFromOneThatHoldsCause) {
  const Exit broken = with_programs(
      "streamjam run --junit j.xml --save-replay h.replay -- sh -c 'echo no input >&2; exit 7'");
  EXPECT_EQ(broken.status, 1);
  EXPECT_THAT(broken.out, ::testing::StartsWith("streamjam: error: sh exited with status 7, with no hold"));
  EXPECT_THAT(broken.out, HasSubstr("    no input\n"));
  EXPECT_THAT(read("j.xml"), HasSubstr("<error "));
  EXPECT_EQ(read("h.replay"), "");
  const json raced = provoke("-- races late-helper", 1);
  EXPECT_EQ(raced["verdict"], "error");
  EXPECT_EQ(raced["output"], "the helper is late\n");
  EXPECT_EQ(raced["holds"].at(0)["holds_what_starts"], true);
}

TEST_F(Provoking, WritesEachReportAndMeetsAnExpectation) {
  const Exit exit = with_programs(
      "streamjam run --expect deadlock --report r.txt --junit j.xml --html p.html -- races two-mutexes");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.out, "");
  EXPECT_THAT(read("r.txt"), HasSubstr("pass: expected deadlock"));
  EXPECT_THAT(read("j.xml"), Not(HasSubstr("<failure")));
  EXPECT_THAT(read("p.html"), HasSubstr("hold thread early"));
  EXPECT_EQ(provoke("--expect deadlock --tries 2 -- races two-mutexes fixed", 1)["passed"], false);
}

TEST_F(Provoking, GivesEachTryTheSameInputAndArguments) {
  write("input", "frame\n");
  const Exit exit =
      shell(R"(streamjam run --tries 3 -- sh -c 'read word; echo "$word $0" >>seen' '[a,b] $c' <input)");
  EXPECT_EQ(exit.status, 0) << exit.out;
  EXPECT_EQ(read("seen"), "frame [a,b] $c\nframe [a,b] $c\nframe [a,b] $c\n");
}

TEST_F(Provoking, LeavesNoProcessBehindWhenInterrupted) {
  const Exit exit =
      shell(R"(set -m; streamjam run -- sh -c 'trap "" INT; setsid sleep 60 & echo $! $$ >pids; wait' &
    until [ -s pids ]; do sleep 0.05; done; kill -INT $!; wait $!; echo "status $?"
    for process in $(cat pids); do [ ! -e /proc/$process ] || echo left; done)");
  EXPECT_THAT(exit.out, HasSubstr("streamjam: inconclusive: interrupted"));
  EXPECT_THAT(exit.out, ::testing::EndsWith("status 130\n"));
}

TEST_F(Provoking, RefusesWhatIsMeantForTheOtherKind) {
  write("h.replay", "holds: []\nverdict: deadlock\n");
  write("cut.replay", "holds: []\n");
  write("runs.replay", "holds: []\ncommand: touch started\nverdict: deadlock\n");
  write("env.replay", "holds: []\nenv: {LD_PRELOAD: x.so}\nverdict: deadlock\n");
  write("long.replay", "holds: [{at: {call: read}, at-most: 1000s}]\nverdict: deadlock\n");
  for (const auto& [arguments, message] :
       std::map<std::string, std::string>{{"run --replay h.replay", "give that after --"},
                                          {"run --replay cut.replay -- true", "cut short"},
                                          {"run --replay runs.replay -- true", "runs.replay:2:1"},
                                          {"run --replay env.replay -- true", "LD_PRELOAD"},
                                          {"run --replay long.replay -- true", "at most 5 s"},
                                          {text("run --replay {}/tests/stored/forum-race.v1.replay -- true",
                                                shell_word(STREAMJAM_SOURCE_DIR)),
                                           "replay of a scenario"},
                                          {"run --csv t.csv -- true", "--csv cannot be used with a program"},
                                          {"run --report r.txt forum-race", "need a program"},
                                          {"run /bin/sh", "streamjam run -- /bin/sh"},
                                          {"check -- true", "run --engine model"}}) {
    const Exit exit = shell("streamjam " + arguments);
    EXPECT_EQ(exit.status, 2) << arguments;
    EXPECT_THAT(exit.err, HasSubstr(message)) << arguments;
  }
  EXPECT_EQ(shell("streamjam run --engine model -- forum-race").status, 0);
}

TEST_F(Provoking, OpensAReplayOfEachVersion) {
  const json result =
      provoke(text("--replay {}/tests/watch/replays/two-mutexes.v1.replay -- races two-mutexes",
                   shell_word(STREAMJAM_SOURCE_DIR)),
              1);
  EXPECT_EQ(result["causes"], json::array({"lock-order"}));
}

class PythonRaces : public WatchingPython {
 protected:
  [[nodiscard]] json provoke(const TestPython& python, std::string_view name) const {
    const Exit exit =
        shell(text("streamjam run --format json --tries 5 -- {} -B {}/tests/watch/programs/races.py {}",
                   shell_word(python.path), shell_word(STREAMJAM_SOURCE_DIR), name));
    return json::parse(exit.out).at("results").at(0);
  }

  void expect_clean(const TestPython& python, std::string_view name) const {
    const json result = provoke(python, name);
    EXPECT_EQ(result["verdict"], "completes") << name;
    EXPECT_THAT(result["warnings"], IsEmpty()) << name;
  }
};

TEST_F(PythonRaces, OfAMutexAgainstTheGilAreFound) {
  for (const TestPython& python : pythons) {
    SCOPED_TRACE(python.path);
    const json result = provoke(python, "mutex-and-gil");
    EXPECT_EQ(result["causes"], json::array({"gil"}));
    EXPECT_EQ(result["holds"].at(0)["at"]["file"], "races.py");
    expect_clean(python, "mutex-and-gil fixed");
  }
}

TEST_F(PythonRaces, OfTwoLocksAreFoundWhereLocksShow) {
  for (const TestPython& python : pythons) {
    SCOPED_TRACE(python.path);
    if (python.shows_lock_holders) {
      const json result = provoke(python, "two-locks");
      EXPECT_EQ(result["verdict"], "deadlock");
      EXPECT_THAT(result["account"].dump(), HasSubstr("before acquire() at races.py:"));
    } else {
      EXPECT_THAT(provoke(python, "cannot-hang")["account"].dump(),
                  HasSubstr("does not show when a threading.Lock"));
    }
    expect_clean(python, "cannot-hang");
  }
}

}  // namespace
}  // namespace streamjam::testing
