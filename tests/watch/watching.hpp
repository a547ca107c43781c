#pragma once

#include <gmock/gmock.h>

#include "host/stand_in/stand_in.hpp"
#include "tests/support/cli.hpp"

namespace streamjam::testing {

/// A case of a program in tests/watch/programs that hangs, and what `watch` must say of it.
struct WatchedHang {
  std::string name;
  std::string program;
  std::string verdict;
  std::vector<std::string> causes;
  /// What the cycle's or the chain's last waiter is called.
  std::string culprit;
};

inline const std::vector<WatchedHang> watched_hangs{
    {"forum", "hangs", "stall", {"legacy-stream"}, "kernel consume"},
    {"per-thread", "hangs-per-thread", "stall", {"legacy-stream"}, "kernel consume"},
    {"spin-on-host", "hangs", "stall", {"legacy-stream"}, "kernel consume"},
    {"graph-and-event", "hangs-per-thread", "stall", {"legacy-stream"}, "kernel graph"},
    {"free", "hangs", "stall", {"implicit-sync"}, "kernel consume"},
    {"first-launch", "hangs", "stall", {"lazy-loading"}, "kernel consume"},
    {"one-queue", "hangs", "stall", {"queue-aliasing"}, "kernel consume"},
    {"full-queue", "hangs-per-thread", "stall", {"launch-queue-full"}, "kernel consume"},
    {"full-gpu", "hangs", "stall", {"occupancy"}, "kernel consume"},
    {"pageable-copy", "hangs", "stall", {"blocking-copy"}, "kernel consume"},
    {"blocking-launch", "hangs", "stall", {"launch-blocking"}, "kernel consume"},
    {"green", "driver-api", "stall", {"implicit-sync"}, "wait_value"},
    {"callback", "hangs", "deadlock", {"host-callback"}, "callback note_result"},
    {"callback-and-free",
     "hangs-per-thread",
     "deadlock",
     {"implicit-sync", "host-callback"},
     "callback lambda in callback_and_free"},
    {"callback-and-condition", "hangs", "deadlock", {"host-callback"}, "callback await_room"},
    {"callback-and-future", "hangs", "deadlock", {"host-callback"}, "callback await_answer"},
    {"callback-and-writer", "hangs", "deadlock", {"host-callback"}, "callback read_table"},
    {"graph-host-node", "hangs", "deadlock", {"host-callback"}, "callback note_result"},
    {"future-behind-kernel", "hangs", "stall", {}, "kernel consume"},
    {"join-at-exit", "hangs", "stall", {"exit"}, "kernel consume"},
    {"one-of-many", "hangs", "stall", {}, "kernel filter"},
    {"two-mutexes", "hangs", "deadlock", {"lock-order"}, "thread"},
};

/// The last waiter of a result, or each of the kernels that it stands for.
inline std::vector<std::string> suspects_in(const json& result) {
  std::vector<std::string> suspects;
  if (!result["cycle"].empty()) suspects.push_back(result["cycle"].back().value("waiter", ""));
  for (const json& kernel : result["kernels"])
    suspects.push_back("kernel " +
                       (kernel["launch"].value("graph", false) ? "graph" : kernel.value("name", "")));
  return suspects;
}

/// What cuda-gdb printed, or the driver dumped, on a GPU.
inline std::string recorded_look(const std::string& name) {
  std::ifstream file(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/looks" / name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

inline std::string as_test_name(std::string name) {
  std::ranges::replace(name, '-', '_');
  return name;
}

inline std::string name_of_hang(const ::testing::TestParamInfo<WatchedHang>& info) {
  return as_test_name(info.param.name);
}

/// The number of the line that ends with this comment, in a file under tests/watch.
inline int line_marked(const std::string& file, const std::string& comment) {
  std::ifstream source(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch" / file);
  int number = 1;
  for (std::string line; std::getline(source, line) && !line.ends_with("// " + comment);) ++number;
  return number;
}

class Watching : public Cli {
 protected:
  void SetUp() override {
    Cli::SetUp();
    if (!fs::exists(STREAMJAM_WATCHED_PROGRAMS)) GTEST_SKIP() << "this build has no CUDA toolkit";
  }

  /// With the programs on the path. Those that link the stand-in get its settings.
  [[nodiscard]] Exit with_programs(std::string_view script) const {
    static stand_in::StandIn model(load_profile("h100"),
                                   STREAMJAM_SOURCE_DIR "/tests/watch/driver_programs/kernels.yaml");
    static const std::string settings = model.begin_run(0).at(stand_in::settings_variable);
    return shell(text("PATH={0}:$PATH; fake_cupti={0}/libfake-cupti.so; export {1}={2}; {3}",
                      shell_word(STREAMJAM_WATCHED_PROGRAMS), stand_in::settings_variable, settings, script));
  }

  [[nodiscard]] json results_in(const std::string& file) const { return json::parse(read(file))["results"]; }
};

}  // namespace streamjam::testing
