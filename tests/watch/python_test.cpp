// Python programs under `watch`, on each interpreter in STREAMJAM_TEST_PYTHONS, or else on python3.

#include "tests/watch/watching_python.hpp"

namespace streamjam::testing {
namespace {

struct StuckPythonThread {
  std::string name;
  /// The comment on its line in hangs.py, and the function that has that line. Empty if it is in neither.
  std::string mark;
  std::string function;
};

enum class PythonCycle : std::uint8_t { none, closed, closed_if_lock_holders_show };

struct PythonHang {
  std::string name;
  PythonCycle cycle;
  std::vector<StuckPythonThread> threads;
};

const std::vector<StuckPythonThread> in_opposite_order{{"MainThread", "order: main", "opposite_order"},
                                                       {"evictor", "order: evict", "evict"}};

const std::vector<PythonHang> python_hangs{
    {"two-locks", PythonCycle::closed_if_lock_holders_show, in_opposite_order},
    {"two-rlocks", PythonCycle::closed, in_opposite_order},
    {"event",
     PythonCycle::none,
     {{"MainThread", "event: join", "event"}, {"server", "event: wait", "serve"}}},
    {"empty-queue", PythonCycle::none, {{"MainThread", "empty-queue: get", "empty_queue"}}},
    {"condition",
     PythonCycle::none,
     {{"MainThread", "condition: join", "condition"}, {"consumer", "condition: wait", "consume"}}},
    {"join-under-lock",
     PythonCycle::closed,
     {{"MainThread", "join-under-lock: join", "join_under_lock"},
      {"flusher", "join-under-lock: lock", "flush"}}},
    {"nested-futures",
     PythonCycle::none,
     {{"MainThread", "nested-futures: outer", "nested_futures"},
      {"pool_0", "nested-futures: inner", "outer"}}},
    {"gil",
     PythonCycle::closed,
     {{"MainThread", "gil: keeps it", "gil"}, {"decoder", "gil: wants it", "decode"}}},
    {"fork", PythonCycle::none, {{"MainThread", "fork: lock", "fork"}}},
    {"blocked-exit", PythonCycle::none, {{"MainThread", "", ""}, {"worker", "blocked-exit: get", "work"}}},
};

int line_in_hangs_py(const std::string& comment) {
  std::ifstream source(STREAMJAM_SOURCE_DIR "/tests/watch/programs/hangs.py");
  int number = 1;
  for (std::string line; std::getline(source, line) && !line.ends_with("# " + comment);) ++number;
  return number;
}

void expect_python_thread(const json& threads, const StuckPythonThread& expected) {
  SCOPED_TRACE(expected.name);
  const auto thread =
      std::ranges::find_if(threads, [&](const json& any) { return any["name"] == expected.name; });
  ASSERT_NE(thread, threads.end());
  EXPECT_NE(thread->value("wait", ""), "");
  EXPECT_FALSE(thread->at("stack").empty());
  if (expected.mark.empty()) return;
  EXPECT_THAT(thread->value("file", ""), ::testing::EndsWith("hangs.py"));
  EXPECT_EQ(thread->at("line"), line_in_hangs_py(expected.mark));
  EXPECT_EQ(thread->at("function"), expected.function);
}

class PythonHangs : public WatchingPython, public ::testing::WithParamInterface<PythonHang> {};

TEST_P(PythonHangs, AreExplainedByTheirThreadsAndLines) {
  const PythonHang& hang = GetParam();
  for (const TestPython& python : pythons) {
    const Exit exit = watch(python, "--format json", "hangs.py " + hang.name);
    SCOPED_TRACE(python.path + "\n" + exit.err);
    EXPECT_EQ(exit.status, 1);
    const bool is_closed =
        hang.cycle == PythonCycle::closed ||
        (hang.cycle == PythonCycle::closed_if_lock_holders_show && python.shows_lock_holders);
    // The process that hangs is the last to have started.
    const json result = json::parse(exit.err).at("results").back();
    EXPECT_EQ(result.at("verdict"), is_closed ? "deadlock" : "stall");
    for (const StuckPythonThread& thread : hang.threads)
      expect_python_thread(result.at("pending").at("threads"), thread);
  }
}

TEST_P(PythonHangs, HaveTwinsThatGetNoReport) {
  expect_no_report("hangs.py " + GetParam().name + " fixed");
}

INSTANTIATE_TEST_SUITE_P(watch, PythonHangs, ::testing::ValuesIn(python_hangs),
                         [](const auto& test) { return as_test_name(test.param.name); });

class HealthyPython : public WatchingPython, public ::testing::WithParamInterface<std::string> {};

TEST_P(HealthyPython, GetsNoReport) {
  expect_no_report("healthy.py " + GetParam());
}

INSTANTIATE_TEST_SUITE_P(watch, HealthyPython,
                         ::testing::Values("idle-server", "idle-asyncio", "forked-pool", "spawned-pool",
                                           "child-process", "shared-gil", "timer", "passed-on-rlock"),
                         [](const auto& test) { return as_test_name(test.param); });

}  // namespace
}  // namespace streamjam::testing
