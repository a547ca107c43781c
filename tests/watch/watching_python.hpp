#pragma once

#include <sstream>

#include "tests/watch/watching.hpp"

namespace streamjam::testing {

struct TestPython {
  std::string path;
  /// From 3.13.1 on, a threading.Lock is one byte, and nothing shows who took it.
  bool shows_lock_holders = false;
};

/// Has each interpreter in STREAMJAM_TEST_PYTHONS, or else python3.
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

}  // namespace streamjam::testing
