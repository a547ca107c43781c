// `watch --pid` on processes that were not started under streamjam.

#include <unistd.h>

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class RunningProcess : public Watching {
 protected:
  void SetUp() override {
    Watching::SetUp();
    if (!IsSkipped() &&
        shell("sleep 5 & streamjam watch --timeout 1ms --pid $!; status=$?; kill $!; exit $status").status ==
            3)
      GTEST_SKIP() << "ptrace is refused here";
  }

  /// It asks again until the process has reached its hang. The output ends with the status and the process's
  /// state.
  [[nodiscard]] Exit explain_hang(std::string_view command) const {
    return with_programs(
        text("{} & for try in $(seq 50); do streamjam watch --timeout 150ms --pid $! 2> report; status=$?; "
             "[ $status = 0 ] || break; done; cat report >&2; echo $status $(cut -d' ' -f3 /proc/$!/stat); "
             "kill -9 $!",
             command));
  }
};

TEST_F(RunningProcess, ItsHangIsExplainedAndItGoesOnWaiting) {
  for (const auto& [name, words] : std::map<std::string, std::string>{
           {"mutexes",
            "deadlock: lock-order.*thread auditor +host_hangs_locks.cpp:[0-9]+ .* waits for mutex "
            "0x[0-9a-f]+, held by"},
           {"two-writers", "deadlock: lock-order.*read-write lock"},
           {"relock-signalled", "deadlock: lock-order.*thread waiter"},
           {"join-under-mutex", "deadlock: circular-wait.*waits for the end of"},
           {"ended-owner", "deadlock: .*ended while holding it"},
           {"condition", "stall: .*thread consumer .*a condition variable"},
           {"main-thread-exit", "stall: .*thread service +host_hangs.cpp:"},
           {"nested-pools", "stall: .*a future"}}) {
    const Exit exit = explain_hang("host-hangs " + name);
    // Linux shows a process whose main thread has ended as a zombie.
    EXPECT_THAT(exit.out, ContainsRegex(name == "main-thread-exit" ? "^1 Z\n" : "^1 [SR]\n")) << name;
    EXPECT_THAT(exit.err, AllOf(ContainsRegex(words), HasSubstr("no history: "))) << name;
  }
}

TEST_F(RunningProcess, PythonGetsItsLinesAndTheHolderOfTheGil) {
  const char* listed = std::getenv("STREAMJAM_TEST_PYTHONS");  // NOLINT(concurrency-mt-unsafe): one thread.
  if (listed == nullptr || *listed == '\0') GTEST_SKIP() << "see STREAMJAM_TEST_PYTHONS";
  std::istringstream pythons(listed);
  for (std::string python; std::getline(pythons, python, ':');) {
    const Exit exit = explain_hang(text("{} -B {} gil", shell_word(python),
                                        shell_word(STREAMJAM_SOURCE_DIR "/tests/watch/programs/hangs.py")));
    EXPECT_THAT(
        exit.err,
        ContainsRegex(
            "deadlock: gil, in hangs.py.*MainThread +hangs.py:[0-9]+ in gil +holds the GIL.* in decode "))
        << python;
  }
}

TEST_F(RunningProcess, OneThatMayBeIdleIsShownButNoHang) {
  const Exit exit = with_programs(
      "host-hangs looks-idle & until grep -qs ready out; do sleep 0.02; done; "
      "streamjam watch --timeout 150ms --pid $! --format json --report r.json; echo $?; kill $!");
  EXPECT_EQ(exit.out, "ready\n0\n");
  const json result = results_in("r.json").at(0);
  EXPECT_EQ(result["verdict"], "inconclusive");
  EXPECT_EQ(result["pending"]["threads"][0]["wait"], "input-output");
  EXPECT_EQ(result["pending"]["threads"][0]["line"], line_marked("programs/host_hangs.cpp", "looks-idle"));
}

TEST_F(RunningProcess, BusyThreadsThatWaitForEachOtherAreNoHang) {
  EXPECT_EQ(with_programs("host-hangs ping-pong & sleep 0.2; streamjam watch --pid $!; echo $?; kill $!").out,
            "0\n");
}

TEST_F(RunningProcess, AStoppedOneIsNeitherAHangNorAPass) {
  const Exit stopped = shell(
      "sleep 60 & kill -STOP $!; sleep 0.1; streamjam watch --timeout 50ms --pid $!; echo $? $(cut -d' ' -f3 "
      "/proc/$!/stat); kill -9 $!");
  EXPECT_EQ(stopped.out, "3 T\n");
  EXPECT_THAT(stopped.err, HasSubstr("it is stopped"));
}

TEST_F(RunningProcess, ItGivesTheSameResultAfterwards) {
  EXPECT_EQ(
      with_programs("ordinary idle-server & sleep 0.2; streamjam watch --timeout 200ms --pid $!; wait $!")
          .out,
      with_programs("ordinary idle-server").out);
}

TEST_F(RunningProcess, ItsThreadsAreShownThoughTheDebuggerHangsWhileAttached) {
  write("gdb", R"(#!/usr/bin/env python3
import ctypes, signal, sys, time
PTRACE_ATTACH = 16
ctypes.CDLL(None).ptrace(PTRACE_ATTACH, int(sys.argv[sys.argv.index("-p") + 1]), None, None)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
time.sleep(60)
)");
  const Exit exit = with_programs(
      "chmod +x gdb; fake queue & "
      "until grep -qs libcuda /proc/$!/maps; do sleep 0.02; done; sleep 0.2; "
      "streamjam watch --debugger ./gdb --timeout 100ms --pid $!; touch go; wait $!");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("thread main: in "), HasSubstr("cuda-gdb gave no answer")));
  EXPECT_EQ(exit.out, "done\n");
}

TEST_F(RunningProcess, AnotherUsersIsRefusedWithTheReason) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can become another user";
  const Exit exit = shell(
      "cp $(which streamjam) own; chmod a+rx . own; sleep 60 & setpriv --reuid=65534 ./own watch --pid $!; "
      "echo $?; kill $!");
  EXPECT_EQ(exit.out, "3\n");
  EXPECT_THAT(exit.err, HasSubstr("belongs to another user"));
}

TEST_F(Cli, APidMustNameAProcessAndStandAlone) {
  for (const auto& [arguments, message] :
       std::map<std::string, std::string>{{"--pid 99999999", "there is no process 99999999"},
                                          {"--pid 0", "--pid"},
                                          {"--pid $$ --kill", "--kill"},
                                          {"--pid $$ -- true", "a command"},
                                          {"--debugger nowhere -- true", "is no program"}}) {
    const Exit exit = shell("streamjam watch " + arguments);
    EXPECT_EQ(exit.status, 2) << arguments;
    EXPECT_THAT(exit.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace streamjam::testing
