// `watch --record` on real programs that need no GPU.

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Recording : public Watching {
 protected:
  [[nodiscard]] Exit record(std::string_view arguments) const {
    return with_programs(text("streamjam watch --record r.yaml {}", arguments));
  }

  [[nodiscard]] Exit check() const { return shell("streamjam check r.yaml"); }
  [[nodiscard]] auto lines_of_record() const { return std::ranges::count(read("r.yaml"), '\n'); }
};

class RecordingCase : public Recording, public ::testing::WithParamInterface<std::string> {};

std::string name_of_case(const ::testing::TestParamInfo<std::string>& info) {
  return as_test_name(info.param);
}

using RecordsOfHangs = RecordingCase;
INSTANTIATE_TEST_SUITE_P(host, RecordsOfHangs,
                         ::testing::Values("mutexes", "recursive", "spin-locks", "two-writers", "upgrade",
                                           "self-lock", "relock-signalled", "relock-timed", "once",
                                           "hung-child", "join-under-mutex", "joins", "ended-owner",
                                           "condition", "semaphore", "barrier", "nested-pools",
                                           "join-at-exit"),
                         name_of_case);

TEST_P(RecordsOfHangs, ReproduceThemAndSaySo) {
  const Exit exit =
      record("--kill --timeout 300ms --format json --report r.json -- host-hangs " + GetParam());
  SCOPED_TRACE(read("r.yaml"));
  EXPECT_EQ(exit.status, 1);
  EXPECT_THAT(exit.err, HasSubstr("the record in 'r.yaml' reproduces the hang"));
  const json results = results_in("r.json");
  const auto hung =
      std::ranges::find_if(results, [](const json& result) { return !result["causes"].empty(); });
  ASSERT_NE(hung, results.end());
  const Exit checked = check();
  EXPECT_EQ(checked.status, 0);
  EXPECT_THAT(checked.out, StartsWith("deadlock: " + (*hung)["causes"][0].get<std::string>()));
}

using RecordsOfSafeOrders = RecordingCase;
INSTANTIATE_TEST_SUITE_P(host, RecordsOfSafeOrders,
                         ::testing::Values("started-and-joined", "gate", "readers", "ready-item", "posted",
                                           "phases", "futures", "turns"),
                         name_of_case);

TEST_P(RecordsOfSafeOrders, KeepTheLocksAndInventNoHang) {
  const Exit exit = record("-- orders " + GetParam());
  SCOPED_TRACE(read("r.yaml"));
  ASSERT_EQ(exit.status, 0) << exit.err;
  EXPECT_THAT(read("r.yaml"), HasSubstr("lock: ledger"));
  EXPECT_THAT(check().out, StartsWith("completes"));
  EXPECT_LT(lines_of_record(), 420);
}

using RecordsOfHarmlessLocks = RecordingCase;
INSTANTIATE_TEST_SUITE_P(host, RecordsOfHarmlessLocks, ::testing::Values("tried", "reused-address"),
                         name_of_case);

TEST_P(RecordsOfHarmlessLocks, HaveNothingToKeep) {
  EXPECT_THAT(record("-- orders " + GetParam()).err, HasSubstr("so 'r.yaml' was not written"));
}

TEST_F(Recording, ARunThatPassedShowsTheDeadlockThatItRisks) {
  ASSERT_EQ(record("-- orders unordered").status, 0);
  const auto at = [](const std::string& mark) { return line_marked("programs/orders.cpp", mark); };
  EXPECT_THAT(read("r.yaml"), AllOf(HasSubstr("\n  auditor:\n"), Not(HasSubstr("expect")),
                                    HasSubstr(text("- lock: ledger  # orders.cpp:{}\n", at("forwards"))),
                                    HasSubstr(text("- lock: accounts  # orders.cpp:{}\n", at("backwards")))));
  const Exit checked = check();
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, StartsWith("deadlock: lock-order"));
}

TEST_F(Recording, RoundsBecomeLoopsWithTheirSignals) {
  ASSERT_EQ(record("-- orders turns").status, 0);
  EXPECT_THAT(read("r.yaml"), AllOf(StartsWith("# The last "), ContainsRegex("- repeat: [0-9]{3}"),
                                    ContainsRegex("- await: turn_has_changed")));
  EXPECT_LT(lines_of_record(), 80) << read("r.yaml");
}

TEST_F(Recording, ARecordThatMissesTheHangSaysSoAndNeverPasses) {
  // The lock's holder stayed in the parent.
  EXPECT_THAT(
      record("--kill --timeout 300ms -- host-hangs lock-across-fork").err,
      HasSubstr("the record in 'r.yaml' does not reproduce the hang: every schedule of it completes"));
  const Exit checked = check();
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, AllOf(HasSubstr("expected deadlock"), Not(HasSubstr("pass"))));
}

TEST_F(Recording, MoreThreadsThanAScenarioHoldsStillGiveOne) {
  EXPECT_THAT(record("--kill -- host-hangs many-threads").err,
              AllOf(ContainsRegex("the record in 'r.yaml' (does not reproduce|was not decided)"),
                    Not(HasSubstr("refuses"))));
}

TEST_F(Recording, AHangThatIsNotKilledIsCheckedAtOnce) {
  const Exit exit = with_programs(
      "streamjam watch --record r.yaml -- host-hangs mutexes 2>log & "
      "timeout 30 sh -c 'until grep -q reproduces log; do sleep 0.05; done'; found=$?; kill $!; wait; exit "
      "$found");
  EXPECT_EQ(exit.status, 0) << read("log");
}

TEST_F(Recording, APythonJoinIsAWaitForAThreadAndNotForALock) {
  if (shell("python3 -c pass").status != 0) GTEST_SKIP() << "there is no python3";
  const auto script = fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/programs/hangs.py";
  EXPECT_THAT(
      record(text("--kill --timeout 1s -- python3 {} join-under-lock", shell_word(script.string()))).err,
      HasSubstr("reproduces the hang: `streamjam check r.yaml` finds a deadlock (circular-wait)"));
}

TEST_F(Recording, PythonKeepsItsGilAndItsLinesAfterALongStart) {
  if (shell("python3 -c 'import ctypes'").status != 0) GTEST_SKIP() << "there is no python3 with ctypes";
  write("app.py", R"(import ctypes, threading, time
def nest(depth, action):
    return nest(depth - 1, action) if depth else action()
# As imports do, this takes locks from more stacks than a trace has room for.
nest(45, lambda: exec("with lock: pass\n" * 15000, {"lock": threading.Lock()}))
mutex, keeps_gil = ctypes.create_string_buffer(64), ctypes.PyDLL(None)
def decode():
    ctypes.CDLL(None).pthread_mutex_lock(mutex)
    keeps_gil.pthread_mutex_unlock(mutex)
    done.append(True)
done = []
worker = threading.Thread(target=decode, name="decoder")
worker.start()
while not done: time.sleep(0.01)
keeps_gil.pthread_mutex_lock(mutex)
keeps_gil.pthread_mutex_unlock(mutex)
worker.join()
)");
  ASSERT_EQ(record("-- python3 app.py").status, 0);
  EXPECT_THAT(read("r.yaml"),
              AllOf(HasSubstr("- lock: GIL"), ContainsRegex("- lock: mutex_at_app_[0-9]+  # app.py:8\n")));
  EXPECT_THAT(check().out, StartsWith("deadlock: lock-order")) << read("r.yaml");
}

}  // namespace
}  // namespace streamjam::testing
