// Files that an earlier release wrote must still open. tests/stored/README.md says where each came from.

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/input/yaml.hpp"
#include "common/text/units.hpp"
#include "host/report/bench_json.hpp"
#include "tests/support/cli.hpp"

namespace streamjam::testing {
namespace {

constexpr const char* stored_folder = STREAMJAM_SOURCE_DIR "/tests/stored";

/// Whether the value of this JSON key may change between runs or releases: a time, a sentence for people, or
/// a detail of how the search went. Such a value must keep only its type.
bool stored_value_may_change(const std::string& key) {
  static const std::set<std::string> keys{
      "why",   "fixes", "fix",      "detail",           "message", "reason", "unmet",
      "rerun", "does",  "schedule", "random_schedules", "states",  "depth",  "schedule_is_shortest"};
  return keys.contains(key) || key.find("seconds") != std::string::npos;
}

/// Adds a line to `changes` for each part of `stored` that `today` lacks or gives differently. Keys that only
/// `today` has are allowed.
void find_changes_since_stored(const json& stored, const json& today, const std::string& path,
                               bool compares_values, std::vector<std::string>& changes) {
  if (std::string_view(stored.type_name()) != today.type_name() ||
      (stored.is_number_integer() && !today.is_number_integer())) {
    changes.push_back(text("{} changed its type", path));
  } else if (stored.is_object()) {
    for (const auto& entry : stored.items()) {
      const auto inner = text("{}.{}", path, entry.key());
      if (today.contains(entry.key())) {
        find_changes_since_stored(entry.value(), today.at(entry.key()), inner,
                                  compares_values && !stored_value_may_change(entry.key()), changes);
      } else {
        changes.push_back(text("{} is missing", inner));
      }
    }
  } else if (stored.is_array()) {
    if (compares_values ? stored.size() != today.size() : stored.empty() != today.empty())
      changes.push_back(text("{} had {} items, and has {}", path, stored.size(), today.size()));
    for (Index item = 0; item < std::min(stored.size(), today.size()); ++item) {
      find_changes_since_stored(stored.at(item), today.at(item), text("{}[{}]", path, item), compares_values,
                                changes);
    }
  } else if (compares_values && stored != today) {
    changes.push_back(text("{} was {}, and is {}", path, stored.dump(), today.dump()));
  }
}

std::vector<std::string> changes_since_stored(const json& stored, const json& today) {
  std::vector<std::string> changes;
  find_changes_since_stored(stored, today, "", true, changes);
  return changes;
}

class StoredFiles : public Cli {
 protected:
  /// Runs streamjam in a copy of the folder, so that reports name the files as they did when they were
  /// stored.
  [[nodiscard]] json report_of(const std::string& arguments, int expected_status = 0) const {
    const Exit exit =
        shell(text("cp -rf {}/. . && streamjam {} --format json", shell_word(stored_folder), arguments));
    EXPECT_EQ(exit.status, expected_status) << exit.out << exit.err;
    return json::parse(exit.out);
  }

  static Node yaml_of(const std::string& name) { return read_yaml_file(text("{}/{}", stored_folder, name)); }
  static json json_of(const std::string& name) {
    return json::parse(std::ifstream(text("{}/{}", stored_folder, name)));
  }

  /// A scenario passes only if it gives the verdict of its own `expect`.
  void expect_scenario_opens(const std::string& name) const {
    EXPECT_EQ(report_of("check " + name).at("results").at(0).at("passed"), true);
  }

  void expect_profile_opens(const std::string& name) const {
    const Node file = yaml_of(name);
    const json result = report_of("check mutexes-in-opposite-order --profile " + name).at("results").at(0);
    EXPECT_EQ(result.at("profile"), file.require("name").word());
    EXPECT_EQ(result.at("verdict"), "deadlock");
    for (const auto& [key, loaded] : numbers_in(load_profile(text("{}/{}", stored_folder, name)))) {
      // A number is written under its source, as in `connections: {measured: 8}`.
      if (const Node* written = file.find(key)) {
        EXPECT_EQ(loaded, parse_size(written->children.at(0).scalar)) << key;
      }
    }
  }

  /// `scenario` may be empty, and the replay then runs the scenario that it holds.
  void expect_replay_is_followed(const std::string& name, const std::string& scenario = "") const {
    const Node replay = yaml_of(name);
    const json result =
        report_of(text("run {} --engine model --replay {}", scenario, name)).at("results").at(0);
    EXPECT_EQ(result.at("verdict"), replay.require("verdict").word());
    EXPECT_EQ(result.at("replay").at("steps"), replay.require("schedule").children.size());
    EXPECT_EQ(result.at("replay").at("divergence"), nullptr);
  }

  void expect_result_is_still_written(const std::string& name) const {
    struct Command {
      std::string arguments;
      int status = 0;
    };
    const std::map<std::string, Command> commands{
        {"run.v1.json", {"run limit-set-late limit-set-late-fixed --engine model --verify-fix"}},
        {"run-replay.v1.json", {"run --engine model --replay capture-error.v1.replay"}},
        {"check.v1.json", {"check limit-set-late --verify-fix --shrink"}},
        {"check-files.v1.json",
         {"check every-key.v1.scenario.yaml generated.v1.scenario.yaml shown.v1.scenario.yaml "
          "no-such-scenario",
          2}},
        {"check-based.v1.json", {"check host-polls-for-kernel --profile based.v1.profile.yaml"}},
        {"validate.v1.json", {"validate limit-set-late --engine model"}}};
    ASSERT_TRUE(commands.contains(name)) << "add the command that wrote this result to the test";
    const auto& [arguments, status] = commands.at(name);
    EXPECT_THAT(changes_since_stored(json_of(name), report_of(arguments, status)), ::testing::IsEmpty());
  }

  /// `bench` needs a GPU, so this calls the function with which it reads an earlier result.
  static void expect_bench_result_opens(const std::string& name) {
    EXPECT_EQ(read_earlier_rows(text("{}/{}", stored_folder, name)).size(),
              json_of(name).at("results").size());
  }
};

TEST_F(StoredFiles, AllStillOpen) {
  for (const auto& entry : fs::directory_iterator(stored_folder)) {
    const std::string name = entry.path().filename().string();
    SCOPED_TRACE(name);
    if (name.ends_with(".scenario.yaml")) {
      expect_scenario_opens(name);
    } else if (name.ends_with(".profile.yaml")) {
      expect_profile_opens(name);
    } else if (name.ends_with(".replay")) {
      expect_replay_is_followed(name);
    } else if (name.ends_with(".json") && name.starts_with("bench")) {
      expect_bench_result_opens(name);
    } else if (name.ends_with(".json")) {
      expect_result_is_still_written(name);
    } else {
      EXPECT_EQ(name, "README.md") << "the test does not know how to open this kind of file";
    }
  }
}

TEST_F(StoredFiles, AReplayFitsItsCatalogueScenarioAfterTheDescriptionIsReworded) {
  expect_replay_is_followed("wait-value-before-write.v1.replay", "wait-value-before-write");
}

TEST_F(StoredFiles, AReplayBringsItsVariableAndProfile) {
  const json result =
      report_of("run --engine model --replay variable-and-profile.v1.replay").at("results").at(0);
  EXPECT_EQ(result.at("profile"), "t4");
  EXPECT_EQ(result.at("env").at("CUDA_MODULE_LOADING"), "EAGER");
}

TEST_F(StoredFiles, TheComparisonOfResultsNoticesWhatWouldBreakAReader) {
  const json stored = json::parse(R"({"causes": ["a"], "line": 1, "round": 1, "seed": 1, "why": "old"})");
  const json today = json::parse(R"({"causes": [], "line": "1", "round": 2, "why": "new", "added": 1})");
  EXPECT_THAT(changes_since_stored(stored, today),
              ::testing::ElementsAre(".causes had 1 items, and has 0", ".line changed its type",
                                     ".round was 1, and is 2", ".seed is missing"));
}

}  // namespace
}  // namespace streamjam::testing
