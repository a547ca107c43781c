#include "tests/fuzz/readers.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <map>

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/scenario/expectation.hpp"
#include "common/text/format.hpp"
#include "host/harness/replay/replay.hpp"
#include "host/kernels/debugger_output.hpp"
#include "host/kernels/dump_reader.hpp"
#include "host/steer/saved_holds.hpp"

namespace streamjam::testing {
namespace {

bool is_alike(const Node& one, const Node& other) {
  return one.kind == other.kind && one.scalar == other.scalar && one.key == other.key &&
         std::ranges::equal(one.children, other.children, is_alike);
}

/// A run's child, a replay and a shrunk scenario are all read from what write_yaml wrote.
void check_round_trip(const Node& root) {
  const auto written = write_yaml(root);
  try {
    if (std::ranges::equal(parse_yaml(written).children, root.children, is_alike)) return;
  } catch (const InputError& error) {
    throw std::logic_error(text("what was written is refused ({}):\n{}", error.what(), written));
  }
  throw std::logic_error("what was written reads back as something else:\n" + written);
}

Plan checked_plan(const Scenario& scenario) {
  static const Profile profile = load_profile(std::string(default_profile));
  Plan plan = compile(scenario, profile);
  read_expectation(scenario, profile.name, profile.device.sms);
  check_round_trip(scenario.root);
  return plan;
}

void read_scenario(const std::string& path) {
  checked_plan(load_scenario(path));
}

void read_profile_and_use_it(const std::string& path) {
  static const Scenario scenario = make_scenario(parse_yaml(R"(
env: {CUDA_SCALE_LAUNCH_QUEUES: 0.25x}
streams: {green: {sms: 1}}
threads:
  t:
    steps:
      - {launch: k, stream: green, grid: $sms, block: 1024, shared: 8KiB, cold: module, stack: 4KiB}
      - {copy: to-device, memory: pageable, bytes: 1MiB})"),
                                                 "uses-the-profile.yaml");
  const Profile profile = load_profile(path);
  check_round_trip(with_limits(profile, profile.device).source);
  compile(scenario, profile);
}

void read_holds(const std::string& path) {
  const auto saved = steer::SavedHolds::load(path);
  for (const steer::Hold& hold : saved.holds) std::ignore = in_words(hold);
  std::ignore = parse_yaml(saved.document());
}

void read_replay(const std::string& path) {
  const Replay replay = Replay::load(path);
  Scenario scenario = replay.scenario();
  replay.match(scenario);
  std::ignore = replay.cues_for(checked_plan(scenario));
}

std::string file_of(std::string_view bytes) {
  static const int file = memfd_create("input", MFD_CLOEXEC);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw std::system_error(errno, std::generic_category());
  return text("/proc/self/fd/{}", file);
}

}  // namespace

bool is_accepted(std::string_view reader, std::string_view bytes) {
  if (reader == "debugger") return watched::read_debugger_output(bytes).obstacle.empty();
  if (reader == "dump") return watched::read_dump(bytes).has_value();
  static const std::map<std::string_view, void (*)(const std::string&)> readers{
      {"scenario", read_scenario},
      {"profile", read_profile_and_use_it},
      {"replay", read_replay},
      {"holds", read_holds}};
  try {
    readers.at(reader)(file_of(bytes));
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace streamjam::testing
