// What every command promises about the files that it writes, and about its standard streams.

#include <gmock/gmock.h>

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/cli.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

/// A shell function that runs a command whose standard output is a pipe with no reader.
constexpr std::string_view with_no_reader =
    "mkfifo pipe; exec 7<>pipe 8>pipe 7<&-; unread() { env --default-signal=PIPE \"$@\" >&8; }; ";

class Files : public Cli {
 protected:
  void SetUp() override {
    Cli::SetUp();
    ASSERT_EQ(shell("mkdir suite bin").status, 0);
    write("p.yaml", "{name: mine, base: h100}\n");
    write("suite/s.yaml", text("{}profile: ../p.yaml\n", quick));
    write("typo.yaml", "{threds: {}, profile: p.yaml}\n");
  }

  /// The command must be refused with `message`, and must leave `file` as it was.
  void expect_refused(const std::string& command, const std::string& file, std::string_view message) const {
    const auto before = read(file);
    const Exit exit = shell(command);
    EXPECT_EQ(exit.status, 2) << command;
    EXPECT_THAT(exit.err, HasSubstr(message)) << command;
    EXPECT_EQ(read(file), before) << command;
  }

  void expect_input_kept(const std::string& command, const std::string& file) const {
    expect_refused(command, file, "it is a file that this command reads");
  }
};

TEST_F(Files, NoOutputReplacesAScenarioOrItsProfile) {
  for (const auto* command :
       {"run suite --log-file", "run suite --junit", "run suite --html", "run suite --trace",
        "run suite --csv", "check suite --log-file", "check suite --save-replay", "check suite --shrink -o",
        "bench suite/s.yaml --log-file", "bench suite/s.yaml --csv", "validate suite --log-file"}) {
    for (const auto* input : {"suite/s.yaml", "p.yaml"})
      expect_input_kept(text("streamjam {} {}", command, input), input);
  }
  expect_input_kept("streamjam check typo.yaml --junit p.yaml", "p.yaml");
}

TEST_F(Files, NoOutputReplacesAnyOtherInput) {
  for (const auto* command :
       {"probe --profile p.yaml -o p.yaml", "probe --profile p.yaml --log-file p.yaml",
        "validate --profile p.yaml --log-file p.yaml", "bench --compare p.yaml --html p.yaml",
        "watch --profile p.yaml --report p.yaml -- true", "watch --cupti p.yaml --junit p.yaml -- true",
        "watch --record p.yaml -- cat p.yaml", "watch --report p.yaml -- true --input=p.yaml"})
    expect_input_kept(text("streamjam {}", command), "p.yaml");

  write("hang.yaml", "{flags: f, threads: {t: {steps: [{launch: k}, {await: f}]}}}");
  ASSERT_EQ(shell("streamjam check hang.yaml --save-replay r; test -s r && cp /bin/true bin/app").status, 0);
  expect_input_kept("streamjam run --replay r --log-file r", "r");
  // `check` names no profile file in a replay, but a user may add one.
  ASSERT_EQ(shell("sed -i '/^scenario:/a\\  profile: p.yaml' r").status, 0);
  expect_input_kept("streamjam run --replay r --junit p.yaml", "p.yaml");
  expect_input_kept("PATH=bin:$PATH streamjam watch --report bin/app -- app", "bin/app");
}

TEST_F(Files, AreRecognizedByAnyName) {
  ASSERT_EQ(shell("ln -s p.yaml soft; ln p.yaml hard; ln -s . here; ln -s new dangling").status, 0);
  for (const auto* name : {"soft", "hard", "here/p.yaml", "suite/../p.yaml", "$PWD/p.yaml"})
    expect_input_kept(text("streamjam check suite --log-file {}", name), "p.yaml");
  for (const auto* name : {"new", "./new", "here/new", "dangling"}) {
    for (const auto* flags : {"check suite --log-file new --junit", "check suite --save-replay new --csv",
                              "probe --log-file new -o"})
      expect_refused(text("streamjam {} {}", flags, name), "new", "two flags would write");
  }
}

TEST_F(Files, ThatAreDevicesMayBeShared) {
  EXPECT_EQ(shell("streamjam check suite --junit /dev/null --html /dev/null --log-file /dev/null").status, 0);
  EXPECT_THAT(shell("streamjam check suite --junit /dev/stdout --csv /dev/stdout | cat").out,
              AllOf(HasSubstr("<testsuite "), HasSubstr("scenario,")));
}

TEST_F(Files, ALogThatCannotBeWrittenIsAnError) {
  const Exit exit = shell("streamjam run suite --engine model --log-file /dev/full --csv table");
  EXPECT_EQ(exit.status, 2);
  EXPECT_THAT(exit.err, HasSubstr("--log-file: cannot write '/dev/full': No space left"));
  EXPECT_THAT(read("table"), HasSubstr("completes"));
}

TEST_F(Files, AreWrittenThoughNobodyReadsStandardOutput) {
  for (const auto* command : {"check", "check --format json", "run --engine model"}) {
    const Exit exit =
        shell(text("rm -f pipe j.xml; {} unread streamjam {} suite sync-before-signal --junit j.xml",
                   with_no_reader, command));
    EXPECT_EQ(exit.status, 2) << command;
    EXPECT_THAT(exit.err, HasSubstr("cannot write the report: Broken pipe"));
    EXPECT_THAT(read("j.xml"), HasSubstr(R"(tests="2" failures="0" errors="0")"));
  }
}

TEST_F(Files, LostOutputIsAnErrorInEveryCommand) {
  for (const auto* command :
       {"--help >/dev/full", "--version >/dev/full", "schema >/dev/full", "check suite >/dev/full",
        "validate suite --engine model >/dev/full", "watch --format json -- true 2>/dev/full"})
    EXPECT_EQ(shell(text("streamjam {}", command)).status, 2) << command;
  EXPECT_THAT(shell("ulimit -f 8; streamjam check suite --html page").err,
              HasSubstr("cannot write 'page': File too large"));
}

TEST_F(Files, NoEarlierReportOutlivesACommandThatEndsEarly) {
  const auto expect_replaced = [&](const std::string& earlier, const std::string& command) {
    write("report", earlier + "an earlier pass");
    EXPECT_NE(shell("CUDA_VISIBLE_DEVICES= streamjam " + command).status, 0) << command;
    EXPECT_THAT(read("report"), Not(HasSubstr("an earlier pass"))) << command;
  };
  for (const auto* flag : {"--html", "--trace", "--csv", "--junit"}) {
    ASSERT_EQ(shell(text("streamjam run suite --engine model {} report", flag)).status, 0);
    const auto earlier = read("report");
    for (const auto* command :
         {"check", "check typo.yaml", "run suite --engine cuda", "run suite --timeout 5",
          "run suite --no-such-flag", "run suite --log-file suite", "check suite --save-replay missing/r",
          "bench", "bench --compare none.json"})
      expect_replaced(earlier, text("{} {} report", command, flag));
  }
  for (const auto* flag : {"--report", "--format json --report", "--junit"}) {
    ASSERT_EQ(shell(text("streamjam watch {} report -- true", flag)).status, 0);
    const auto earlier = read("report");
    for (const auto* rest :
         {"", "true", "-- no-such-program", "--profile none -- true", "--timeout 5 -- true"})
      expect_replaced(earlier, text("watch {} report {}", flag, rest));
  }
}

TEST_F(Files, ComeToNoHarmWhenAFlagsFileIsLeftOut) {
  write("plain", quick);
  write("broken.yaml", "profile: p.yaml\nx: [");
  write("train.py", "import torch\n");
  ASSERT_EQ(shell("cp /bin/true app").status, 0);
  for (const auto* file : {"typo.yaml", "broken.yaml", "plain", "p.yaml", "app"}) {
    for (const auto* command : {"check --junit {} sync-before-signal", "bench --csv {}",
                                "watch --report {} -- --size 3", "run --log-file {} sync-before-signal"}) {
      expect_refused("streamjam " + boost::replace_first_copy(std::string(command), "{}", file), file,
                     "was the flag's FILE left out?");
    }
  }
  expect_refused("streamjam check broken.yaml --csv p.yaml", "p.yaml", "a profile");
  expect_refused("streamjam watch --report train.py", "train.py", "a command is required");
  expect_input_kept("streamjam watch --report train.py -- cat <train.py", "train.py");
}

TEST_F(Files, MayBeNamedLikeABuiltInOrGoInTheLogsNewFolder) {
  for (const auto* command :
       {"check sync-before-signal --html sync-before-signal", "check suite --profile h100 --csv h100",
        "watch --junit train -- true --mode=train", "check suite --log-file new/log --junit new/j"})
    EXPECT_EQ(shell(text("streamjam {}", command)).status, 0) << command;
}

TEST_F(Files, AUsageErrorEmptiesNoInput) {
  expect_refused("streamjam check suite --timeout 5 --junit p.yaml", "p.yaml", "--timeout");
  expect_refused("streamjam check --seed x --junit typo.yaml", "typo.yaml", "is not a number");
}

TEST_F(Files, APageSaysWhyItsOnlyFileWasRefused) {
  EXPECT_EQ(shell("streamjam check typo.yaml --html page").status, 2);
  EXPECT_THAT(read("page"), HasSubstr("unknown key 'threds'"));
}

TEST_F(Files, AnEarlierReplayIsKeptAndPointedOut) {
  write("r", "earlier");
  EXPECT_THAT(shell("streamjam check suite --save-replay r").err, HasSubstr("'r' was not replaced"));
  EXPECT_EQ(read("r"), "earlier");
}

TEST_F(Cli, WorksWithClosedStandardStreams) {
  write("s.yaml", quick);
  for (const auto* closed : {"<&-", ">&-", "2>&-", "<&- >&- 2>&-"}) {
    for (const auto* command : {"run s.yaml --engine model -vv --log-file log", "check s.yaml", "list",
                                "validate s.yaml --engine model", "watch -- true"})
      EXPECT_EQ(shell(text("streamjam {} {}", command, closed)).status, 0) << command << closed;
  }
}

TEST_F(Cli, WatchPassesOnClosedStreamsAndSignalSettings) {
  write("show",
        "for n in 0 1 2; do [ -e /proc/$$/fd/$n ] && open=$open$n; done\n"
        "echo $open $(grep -E 'Sig(Blk|Ign)' /proc/self/status) >&9");
  for (const auto* set_up : {"exec <&- 2>&-", "exec >&-", "trap '' PIPE XFSZ"}) {
    const auto seen_under = [&](std::string_view wrapper) {
      return shell(text("exec 9>&1; {}; {} bash show", set_up, wrapper)).out;
    };
    EXPECT_THAT(seen_under(""), HasSubstr("SigIgn"));
    EXPECT_EQ(seen_under("streamjam watch --"), seen_under("")) << set_up;
  }
}

TEST_F(Cli, NamesTheLimitWhenItCannotStartAThreadOrAProcess) {
  write("s.yaml", "threads: {t: {count: 20, steps: [{launch: k}]}}");
  // The limit does not bind root, and it counts all of a user's processes.
  const std::string_view as_plain_user =
      geteuid() == 0 ? "setpriv --reuid 54321 --regid 54321 --clear-groups" : "";
  if (shell(text("chmod 755 .; cp $(command -v streamjam) .; {} ./streamjam list", as_plain_user)).status !=
      0)
    GTEST_SKIP() << "cannot run as a plain user";
  for (int limit = 1; limit <= 8; ++limit) {
    const Exit exit = shell(text(
        "timeout 60 {} prlimit --nproc={} ./streamjam run s.yaml --engine model 2>&1", as_plain_user, limit));
    EXPECT_THAT(exit.status, ::testing::AnyOf(1, 3)) << limit;
    EXPECT_THAT(exit.out, HasSubstr("see 'ulimit -u'")) << limit;
  }
}

}  // namespace
}  // namespace streamjam::testing
