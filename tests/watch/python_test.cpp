// Python programs under `watch`, on each interpreter in STREAMJAM_TEST_PYTHONS, or else on python3.

#include <sstream>

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

struct TestPython {
  std::string path;
  /// From 3.13.1 on, a threading.Lock is one byte, and nothing shows who took it.
  bool shows_lock_holders = false;
};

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

class WatchingPython : public Watching {
 protected:
  void SetUp() override {
    Watching::SetUp();
    if (IsSkipped()) return;
    const char* listed = std::getenv("STREAMJAM_TEST_PYTHONS");  // NOLINT(concurrency-mt-unsafe): one thread.
    const bool is_listed = listed != nullptr && *listed != '\0';
    std::istringstream paths(is_listed ? listed : "python3");
    for (std::string path; std::getline(paths, path, ':');) {
      const bool runs = add_if_supported(path);
      ASSERT_TRUE(runs || !is_listed) << path << " does not run";
    }
    if (pythons.empty()) GTEST_SKIP() << "there is no CPython from 3.10 to 3.14; see STREAMJAM_TEST_PYTHONS";
  }

  [[nodiscard]] Exit watch(const TestPython& python, std::string_view options,
                           std::string_view program) const {
    return shell(text("streamjam watch --kill --timeout 300ms --deadline 60s {} -- {} -B {}/{}", options,
                      shell_word(python.path), shell_word(STREAMJAM_SOURCE_DIR "/tests/watch/programs"),
                      program));
  }

  void expect_no_report(std::string_view program) const {
    for (const TestPython& python : pythons) {
      SCOPED_TRACE(python.path);
      const Exit exit = watch(python, "", program);
      EXPECT_EQ(exit.status, 0);
      EXPECT_EQ(exit.out, "done\n");
      EXPECT_EQ(exit.err, "");
    }
  }

  std::vector<TestPython> pythons;

 private:
  /// False if it does not run. It keeps the interpreter's own path, since `path` may be a script that starts
  /// it.
  bool add_if_supported(const std::string& path) {
    constexpr std::string_view describe =
        "import _thread, json, sys; print(json.dumps([sys.executable, sys.version_info[1], sys.abiflags, "
        "_thread.LockType.__basicsize__ > 24]))";
    const Exit exit = shell(text("{} -c {}", shell_word(path), shell_word(describe)));
    if (exit.status != 0) return false;
    const json facts = json::parse(exit.out);
    const bool is_free_threaded = facts[2].get<std::string>().starts_with('t');
    if (facts[1] >= 10 && facts[1] <= 14 && !is_free_threaded) pythons.push_back({facts[0], facts[3]});
    return true;
  }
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
