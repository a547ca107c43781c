// `watch` on real programs that hang with no GPU.

#include <set>

#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

struct HostHang {
  std::string name;
  std::string verdict;
  std::vector<std::string> causes;
  /// The comments at the ends of the lines that the report must show. By default, the case's name.
  std::vector<std::string> marks{name};
};

const std::vector<HostHang> host_hangs{
    {"mutexes", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"recursive", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"priority-inherit", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"timed-mutexes", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"c11", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"spin-locks", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"two-writers", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"closed-descriptors", "deadlock", {"lock-order"}, {"opposite-orders"}},
    {"many-threads", "deadlock", {"lock-order"}},
    {"relock-signalled", "deadlock", {"lock-order"}, {"relock", "relock-signalled"}},
    {"relock-timed", "deadlock", {"lock-order"}, {"relock", "relock-timed"}},
    {"once", "deadlock", {"lock-order"}},
    {"static", "stall", {"missing-signal"}},
    {"upgrade", "deadlock", {"lock-order"}},
    {"self-lock", "deadlock", {"lock-order"}},
    {"hung-child", "deadlock", {"lock-order"}},
    {"join-under-mutex", "deadlock", {"circular-wait"}},
    {"joins", "deadlock", {"circular-wait"}},
    {"ended-owner", "deadlock", {"missing-signal"}},
    {"lock-across-fork", "deadlock", {"missing-signal", "fork"}},
    {"condition", "stall", {"missing-signal"}},
    {"semaphore", "stall", {"missing-signal"}},
    {"barrier", "stall", {"missing-signal"}},
    {"latch", "stall", {"missing-signal"}},
    {"atomic-wait", "stall", {"missing-signal"}},
    {"nested-pools", "stall", {"missing-signal"}},
    {"openmp", "stall", {"missing-signal"}},
    {"join-at-exit", "stall", {"missing-signal", "exit"}, {"join-at-exit", "service"}},
    {"destroy-at-exit", "stall", {"missing-signal", "exit"}, {"destroy-at-exit", "service"}},
    {"main-thread-exit", "stall", {"missing-signal", "exit"}, {"main-thread-exit", "service"}},
};

/// Each is "FILE:LINE", with no folder.
using SourceLines = std::set<std::string>;

SourceLines lines_marked(const std::string& mark) {
  SourceLines marked;
  for (const char* name : {"host_hangs.cpp", "host_hangs_locks.cpp", "host_hangs_waits.cpp"}) {
    std::ifstream source(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/programs" / name);
    int number = 1;
    for (std::string line; std::getline(source, line); ++number) {
      if (line.ends_with("// " + mark)) marked.insert(text("{}:{}", name, number));
    }
  }
  return marked;
}

void add_lines_shown(const json& part, SourceLines& shown) {
  if (!part.is_structured()) return;
  if (part.contains("file") && part["file"].is_string())
    shown.insert(
        text("{}:{}", fs::path(part["file"].get<std::string>()).filename().string(), part["line"].dump()));
  for (const json& inner : part) add_lines_shown(inner, shown);
}

using HostHangAndBuild = std::tuple<HostHang, std::string>;

class HostHangs : public Watching, public ::testing::WithParamInterface<HostHangAndBuild> {
 protected:
  [[nodiscard]] Exit watch(std::string_view flags, std::string_view twin) const {
    const auto& [hang, suffix] = GetParam();
    return with_programs(text("streamjam watch --kill --timeout 300ms {} -- host-hangs{} {} {}", flags,
                              suffix, hang.name, twin));
  }

  /// The result of the process that hung.
  [[nodiscard]] json hung_result() const {
    for (const json& result : results_in("r.json")) {
      if (result["verdict"] == "deadlock" || result["verdict"] == "stall") return result;
    }
    return json::object();
  }
};

std::string name_of_host_hang(const ::testing::TestParamInfo<HostHangAndBuild>& info) {
  return as_test_name(std::get<HostHang>(info.param).name + std::get<std::string>(info.param));
}

INSTANTIATE_TEST_SUITE_P(host, HostHangs,
                         ::testing::Combine(::testing::ValuesIn(host_hangs),
                                            ::testing::Values("", "-unoptimized")),
                         name_of_host_hang);

TEST_P(HostHangs, GetTheirCauseAndLinesAndTheirTwinsNoReport) {
  const auto& hang = std::get<HostHang>(GetParam());
  const Exit twin = watch("", "fixed");
  EXPECT_EQ(twin.status, 0);
  EXPECT_EQ(twin.out, "done\n");
  EXPECT_EQ(twin.err, "");

  const Exit exit = watch("--format json --report r.json", "");
  ASSERT_EQ(exit.status, 1) << exit.err;
  const json result = hung_result();
  EXPECT_EQ(result.value("verdict", ""), hang.verdict);
  EXPECT_EQ(result.value("causes", json()), json(hang.causes));
  SourceLines shown;
  add_lines_shown(result, shown);
  for (const std::string& mark : hang.marks) {
    const SourceLines marked = lines_marked(mark);
    EXPECT_THAT(marked, ::testing::Not(::testing::IsEmpty())) << mark;
    EXPECT_THAT(shown, ::testing::IsSupersetOf(marked)) << mark;
  }
}

}  // namespace
}  // namespace streamjam::testing
