#include <gmock/gmock.h>

#include <set>

#include "common/base/built_in.hpp"
#include "host/report/catalogue.hpp"
#include "host/report/causes.hpp"
#include "tests/support/engines.hpp"

namespace streamjam::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::Not;

std::vector<Case> every_scenario() {
  std::vector<Case> cases;
  for (const auto& [name, document] : built_in::hangs()) cases.push_back({std::string(name)});
  return cases;
}

using Catalogue = ::testing::TestWithParam<EngineCase>;

TEST_P(Catalogue, DoesWhatItSays) {
  const auto& [engine, entry] = GetParam();
  expect_as_written(engine, load_scenario(entry.name), {}, [](const Result& result) {
    const Finding& finding = result.outcome.finding;
    if (finding.verdict != Verdict::deadlock) return;
    EXPECT_THAT(finding.fixes, Not(IsEmpty()));
    ASSERT_THAT(finding.cycle, Not(IsEmpty()));
    if (finding.causes == std::vector{Cause::missing_signal}) return;
    for (Index edge = 0; edge < finding.cycle.size(); ++edge) {
      EXPECT_EQ(finding.cycle[edge].waits_for, finding.cycle[(edge + 1) % finding.cycle.size()].waiter);
    }
  });
}

STREAMJAM_ON_BOTH_ENGINES(Catalogue, every_scenario());

TEST(CatalogueList, GivesEachScenarioATwinThatCompletes) {
  std::set<std::string> originals;
  std::set<std::string> with_twin;
  for (const CatalogueEntry& entry : catalogue()) {
    EXPECT_THAT(entry.description, Not(IsEmpty())) << entry.name;
    if (entry.twin_of.empty()) {
      originals.insert(entry.name);
    } else {
      with_twin.insert(entry.twin_of);
      EXPECT_EQ(entry.expected.verdict, Verdict::completes) << entry.name;
    }
  }
  EXPECT_EQ(originals, with_twin);
  EXPECT_GE(originals.size(), 20U);
}

TEST(CatalogueList, ExplainsAndShowsEveryCause) {
  ASSERT_EQ(explanations().size(), enum_names<Cause>.size());
  for (Index index = 0; index < explanations().size(); ++index) {
    const auto cause = static_cast<Cause>(index);
    EXPECT_EQ(explanations()[index].cause, cause);
    const bool needs_a_program = cause == Cause::gil || cause == Cause::fork || cause == Cause::exit;
    EXPECT_EQ(scenarios_showing(cause).empty(), needs_a_program) << name_of(cause);
  }
}

}  // namespace
}  // namespace streamjam::testing
