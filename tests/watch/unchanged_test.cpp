// Healthy programs do the same watched and unwatched, and get no report.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;

class Unchanged : public Watching {
 protected:
  [[nodiscard]] Exit watch(std::string_view command) const {
    return with_programs(text("streamjam watch --kill --timeout 300ms -- {}", command));
  }

  /// Returns the output.
  // NOLINTNEXTLINE(modernize-use-nodiscard): few tests need it.
  std::string expect_same(std::string_view command) const {
    SCOPED_TRACE(command);
    const Exit alone = with_programs(command);
    const Exit watched = watch(command);
    EXPECT_EQ(watched.status, alone.status);
    EXPECT_EQ(watched.out, alone.out);
    EXPECT_EQ(watched.err, alone.err);
    return watched.out;
  }

  /// Whether `compiler` builds a program named greeting that runs here.
  [[nodiscard]] bool builds_greeting(std::string_view compiler) const {
    const auto source = fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/programs/greeting.c";
    return shell(text("{} -pthread {} -o greeting && setarch -R ./greeting", compiler,
                      shell_word(source.string())))
               .status == 0;
  }

  void expect_unfollowed(std::string_view command, std::string_view name, std::string_view reason) const {
    SCOPED_TRACE(command);
    const Exit exit = watch(command);
    EXPECT_EQ(exit.status, 3);
    EXPECT_EQ(exit.out, "2 greetings\n");
    EXPECT_THAT(exit.err, ::testing::MatchesRegex(
                              text("streamjam: cannot watch {} .process [0-9]+.: {}[^\n]*\n", name, reason)));
  }
};

class UnchangedCase : public Unchanged, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(host, UnchangedCase,
                         ::testing::Values("return-values", "priority-ceiling", "signal-settings", "vfork",
                                           "idle-server", "cancel", "exceptions", "long-jump",
                                           "fork-while-cancelled"),
                         [](const auto& named) { return as_test_name(named.param); });

TEST_P(UnchangedCase, PrintsTheSame) {
  const std::string output = expect_same("ordinary " + GetParam());
  if (output.starts_with("not permitted")) GTEST_SKIP() << "this user may not have real-time priorities";
  EXPECT_THAT(output, EndsWith("done\n"));
}

// Until the timeout, that is, when it looks like a thread that has locked itself out.
TEST_F(Unchanged, AMutexMayBeUnlockedByAnotherThread) {
  const Exit exit = with_programs("streamjam watch --kill --timeout 60s -- ordinary unlocked-by-another");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.err, "");
}

TEST_F(Unchanged, ADaemonGoesOn) {
  const Exit exit = with_programs(
      "streamjam watch --kill -- ordinary daemon && timeout 60 sh -c 'until grep -s . from-daemon; do sleep "
      "0.02; done'");
  EXPECT_EQ(exit.status, 0);
  EXPECT_EQ(exit.out, "alive\n");
  EXPECT_EQ(exit.err, "");
}

TEST_F(Unchanged, AParallelMake) {
  write("Makefile", "all: a b c d\n\t@cat $^; rm $^\na b c d:\n\t@sleep 0.2; echo $@ > $@\n");
  EXPECT_EQ(expect_same("env -u MAKEFLAGS -u MAKELEVEL make -j2"), "a\nb\nc\nd\n");
}

TEST_F(Unchanged, AChainOfExecs) {
  write("script", "#!/bin/sh\nexec env nice sh -c 'echo \"$0\"; exit 7' \"$1\"\n");
  write("bare", "exec ./script \"$1\"\n");
  ASSERT_EQ(shell("chmod +x script bare").status, 0);
  EXPECT_EQ(expect_same("env ./bare 'two words'"), "two words\n");
}

const std::vector<std::string> functions_that_search{"execvp", "execvpe", "execlp", "posix_spawnp"};
const std::vector<std::string> functions_that_start{"execve",  "execv",       "execl",       "execle",
                                                    "fexecve", "execveat",    "execvp",      "execvpe",
                                                    "execlp",  "posix_spawn", "posix_spawnp"};

TEST_F(Unchanged, EachWayToStartAProgramKeepsItsEnvironmentAndErrors) {
  for (const std::string& function : functions_that_start) {
    EXPECT_EQ(expect_same(text("starter {} /usr/bin/printenv MARK", function)), "given\n");
    EXPECT_THAT(expect_same(text("starter {} ./missing x", function)), HasSubstr("errno"));
  }
  for (const std::string& function : functions_that_search)
    EXPECT_EQ(expect_same(text("starter {} printenv MARK", function)), "given\n");
}

TEST_F(Unchanged, AProgramWithANewEnvironmentIsStillFollowed) {
  for (const std::string& function : functions_that_start)
    EXPECT_EQ(watch(text("starter {} $(which host-hangs) self-lock", function)).status, 1) << function;
  EXPECT_EQ(watch("env -i $(which host-hangs) self-lock").status, 1);
  EXPECT_EQ(watch("env LD_PRELOAD=libm.so.6 host-hangs self-lock").status, 1);
  EXPECT_THAT(watch("env LD_PRELOAD=libm.so.6 printenv LD_PRELOAD").out, ::testing::StartsWith("libm.so.6:"));
}

TEST_F(Unchanged, AnInnerWatchKeepsItsCommand) {
  const Exit exit =
      watch("streamjam watch --kill --error-exitcode 9 -- env -i $(which host-hangs) self-lock");
  EXPECT_EQ(exit.status, 9) << exit.err;
}

TEST_F(Unchanged, TheLibraryMayBeInAFolderWithASpaceOrAColon) {
  const Exit exit = with_programs(
      "mkdir 'a b:c'; cp $(which streamjam) $(dirname $(which streamjam))/libstreamjam-watch.so 'a b:c'; "
      "'./a b:c/streamjam' watch --kill -- env -i $(which host-hangs) self-lock");
  EXPECT_EQ(exit.status, 1) << exit.err;
}

TEST_F(Unchanged, AMuslProgramRunsAndIsSaidToBeUnfollowed) {
  if (!builds_greeting("musl-gcc")) GTEST_SKIP() << "musl-gcc is missing";
  expect_unfollowed("./greeting", "greeting", "it is linked with musl");
  for (const std::string& function : functions_that_start)
    expect_unfollowed(text("starter {} ./greeting x", function), "greeting", "it is linked with musl");
  write("script", "#! ./greeting\n");
  expect_unfollowed("sh -c 'chmod +x script; ./script'", "script", "its interpreter is linked with musl");
}

TEST_F(Unchanged, AStaticProgramRunsAndIsSaidToBeUnfollowed) {
  for (const char* compiler : {"cc -static", "cc -static-pie"}) {
    if (!builds_greeting(compiler)) GTEST_SKIP() << compiler << " does not work here";
    expect_unfollowed("./greeting", "greeting", "it is statically linked");
    expect_unfollowed("env PATH=/nowhere:$PWD greeting", "greeting", "it is statically linked");
  }
  EXPECT_THAT(expect_same("sh -c 'chmod -x greeting; starter execv ./greeting x'"), HasSubstr("errno"));
}

TEST_F(Unchanged, ASetUserIdProgramRunsAndIsSaidToBeUnfollowed) {
  ASSERT_TRUE(builds_greeting("cc"));
  if (shell("cp /usr/bin/id . && chown 1 id greeting && chmod u+s id greeting && ./id -u").out != "1\n")
    GTEST_SKIP() << "this user cannot make a set-user-ID program here";
  expect_unfollowed("env ./greeting", "greeting", "it is set-user-ID");
}

// An older ThreadSanitizer cannot start at some of the addresses that a newer kernel picks at random.
TEST_F(Unchanged, ProgramsBuiltWithSanitizers) {
  for (const char* compiler : {"cc -fsanitize=address", "cc -fsanitize=thread"}) {
    if (!builds_greeting(compiler)) GTEST_SKIP() << compiler << " does not work here";
    EXPECT_EQ(expect_same("setarch -R ./greeting"), "2 greetings\n");
    EXPECT_EQ(expect_same("setarch -R env ASAN_OPTIONS=detect_leaks=0 ./greeting"), "2 greetings\n");
  }
}

TEST_F(Unchanged, AStoppedCommandGivesTheTerminalBack) {
  for (const std::string signal : {"TSTP", "STOP", "TTIN"}) {
    write("job", text("set -m; streamjam watch --kill -- sh -c 'kill -{} $$; exit 5'\n"
                      "kill -l $? > log; fg; echo $? >> log\n",
                      signal));
    // `script` gives the shell a terminal.
    const Exit exit =
        shell("rm -f keys log; mkfifo keys; timeout 60 script -qec 'bash job' /dev/null <> keys");
    EXPECT_EQ(read("log"), signal + "\n5\n") << exit.out;
  }
}

}  // namespace
}  // namespace streamjam::testing
