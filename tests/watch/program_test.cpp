// `watch` on ordinary programs: what passes through, and what is refused.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using WatchCli = Cli;

TEST_F(WatchCli, PassesOnInputOutputArgumentsAndStatus) {
  const Exit exit = shell(
      R"(echo in | streamjam watch -- sh -c 'cat; printf "<%s>" "$@"; echo err >&2; exit 42' x '[a,b]' '' -- --kill)");
  EXPECT_EQ(exit.status, 42);
  EXPECT_EQ(exit.out, "in\n<[a,b]><><--><--kill>");
  EXPECT_THAT(exit.err, HasSubstr("err\n"));
}

TEST_F(WatchCli, LeavesDescriptorsAndSignalSettingsAsTheyWere) {
  const std::string show = "sh -c 'ls /proc/$$/fd; grep -E \"Sig(Blk|Ign)\" /proc/self/status'";
  EXPECT_EQ(shell("trap '' HUP; streamjam watch -- " + show).out, shell("trap '' HUP; " + show).out);
}

TEST_F(WatchCli, PassesOnSignalsBothWays) {
  write("app", "trap 'echo got; exit 5' $1; touch ready; while sleep 0.02; do :; done");
  const std::string wait_and_send =
      "& until [ -e ready ]; do sleep 0.02; done; rm ready; kill -$s $!; wait $!";
  for (const std::string start : {"s=TERM; streamjam watch", "s=USR1; streamjam watch --signal USR2"}) {
    const Exit exit = shell(text("{} -- sh app $s {}", start, wait_and_send));
    EXPECT_EQ(exit.status, 5);
    EXPECT_EQ(exit.out, "got\n");
  }
  EXPECT_EQ(shell("streamjam watch -- sh -c 'kill -TERM $$'; echo $?").out, "143\n");
}

// A real-time signal is queued, so a second one would show.
TEST_F(WatchCli, ASignalToTheGroupArrivesOnce) {
  write("app", "trap 'echo got' RTMIN; touch ready; until [ -e stop ]; do read -rt 0.02 <> idle; done; true");
  const Exit exit = shell(
      "mkfifo idle; setsid streamjam watch -- bash app & until [ -e ready ]; do sleep 0.02; done; "
      "for target in -$! $! -$!; do kill -RTMIN -- $target; sleep 0.3; done; touch stop; wait $!");
  EXPECT_EQ(exit.out, "got\ngot\ngot\n");
}

TEST_F(WatchCli, AClosedOutputIsSeenAtOnce) {
  const Exit exit = shell(
      "streamjam watch -- sh -c 'exec >&-; until [ -e seen ]; do sleep 0.02; done' | { cat; touch seen; }");
  EXPECT_EQ(exit.status, 0);
  EXPECT_THAT(shell("streamjam watch --format json --report /dev/stdout -- true").out, HasSubstr("problems"));
}

TEST_F(WatchCli, SilenceNeverLooksLikeAPass) {
  // With nothing preloaded, only a process that starts CUDA is seen.
  const Exit plain = shell("streamjam watch --no-mutexes -- true");
  EXPECT_EQ(plain.status, 0);
  EXPECT_THAT(plain.err, ContainsRegex("streamjam: (nothing was watched|cannot watch)"));
  for (const std::string flag : {"--kill", "--fail-on all", "--deadline 60s"})
    EXPECT_EQ(shell(text("streamjam watch --no-mutexes {} -- true", flag)).status, 3) << flag;
  const Exit held = shell(
      "CUDA_INJECTION64_PATH=other.so streamjam watch --no-mutexes -- sh -c 'echo $CUDA_INJECTION64_PATH'");
  EXPECT_EQ(held.out, "other.so\n");
  EXPECT_THAT(held.err, HasSubstr("another tool holds CUPTI"));
}

TEST_F(WatchCli, RefusesBadUsageBeforeAnythingRuns) {
  for (const auto& [arguments, message] : std::map<std::string, std::string>{
           {"", "a command is required"},
           {"-- no-such-command", "cannot run 'no-such-command'"},
           {"touch ran", "put -- before the command"},
           {"--fail-on failed-lunch -- touch ran", "failed-launch"},
           {"--report no/folder -- touch ran", "its folder does not exist"},
           {"--report same --record same -- touch ran", "two flags would write"}}) {
    const Exit exit = shell("streamjam watch " + arguments);
    EXPECT_EQ(exit.status, 2) << arguments;
    EXPECT_THAT(exit.err, HasSubstr(message));
  }
  EXPECT_NE(shell("ls ran").status, 0);
}

}  // namespace
}  // namespace streamjam::testing
