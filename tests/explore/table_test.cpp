#include <gmock/gmock.h>

#include <set>

#include "common/plan/compile.hpp"
#include "common/plan/op_table.hpp"
#include "host/analysis/diagnose/describe.hpp"
#include "host/explore/explore.hpp"
#include "host/explore/hazards.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

// NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): these stand for values that have no row.
constexpr auto unknown_op = static_cast<OpKind>(200);
constexpr auto unknown_call = static_cast<Call>(200);
constexpr auto unknown_work = static_cast<WorkKind>(200);
// NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)

TEST(Table, EveryOpHasARowThatAgreesWithItsCall) {
  std::set<WorkKind> queued;
  bool is_past_the_last_kind = false;
  for (const OpRow& row : table::ops) {
    SCOPED_TRACE(&row - table::ops.data());
    if (row.waits_for == OpWait::unknown) {
      is_past_the_last_kind = true;
      continue;
    }
    EXPECT_FALSE(is_past_the_last_kind) << "an earlier kind has the row of an unknown op";
    EXPECT_EQ(row.call.has_value(), row.waits_for == OpWait::driver);
    EXPECT_EQ(row.call.has_value(), row.function.starts_with("cu"));
    EXPECT_EQ(row.work.has_value(), row.call && queues_work(*row.call));
    if (row.work) queued.insert(*row.work);
    const SyncScope scope = row.call ? row_of(*row.call).waits_for : SyncScope::nothing;
    EXPECT_TRUE(scope != SyncScope::event || row.object == OpObject::event);
    EXPECT_TRUE(scope != SyncScope::device || row.commutes == Commutes::with_nothing);
    EXPECT_TRUE(!row.can_break_calls || row.commutes == Commutes::with_nothing);
  }
  EXPECT_THAT(queued, ::testing::UnorderedElementsAreArray(enum_values<WorkKind>));
}

TEST(Table, OnlySyncsWaitForWorkAndOnlyLaunchesAreFirstUses) {
  for (const Call call : enum_values<Call>) {
    SCOPED_TRACE(name_of(call));
    EXPECT_EQ(is_sync(call), row_of(call).waits_for != SyncScope::nothing);
    EXPECT_TRUE(!is_first_use(call) || is_launch(call));
  }
}

TEST(Table, AnUnknownCallWaitsForEverythingAndLocksOutEveryCallThatNeedsALock) {
  const Rules rules(load_profile("h100"), {});
  EXPECT_EQ(row_of(unknown_call).waits_for, SyncScope::device);
  EXPECT_EQ(rules.of(unknown_call).device_wait, DeviceWait::call);
  for (const Lock lock : enum_values<Lock>)
    EXPECT_EQ(Claim{lock}.is_stopped_by(rules.of(unknown_call).holds), lock != Lock::none);
  EXPECT_TRUE(takes_launch_slot(unknown_work));
  EXPECT_TRUE(row_of(unknown_work).blocks_queue_until_end);
}

TEST(Table, APlanWithAnUnknownOpIsNeverProvedSafe) {
  Plan plan = compile(scenario_of("threads: {main: {steps: [{sleep: 1ms}]}}"), load_profile("h100"));
  ASSERT_EQ(explore_schedules(plan, {}).finding.verdict, Verdict::completes);

  plan.ops.front().kind = unknown_op;
  EXPECT_EQ(row_of(unknown_op).commutes, Commutes::with_nothing);
  EXPECT_FALSE(explore::cannot_go_wrong(plan));
  EXPECT_NE(explore::step_that_shows_order(plan), nullptr);
  EXPECT_NE(explore_schedules(plan, {}).finding.verdict, Verdict::completes);
}

TEST(Table, AQueueIsFullAtEitherLimit) {
  const Rules rules(load_profile("h100"), {});
  const auto depth = rules.queue_depth();
  const auto callbacks = rules.profile().callback_queue_depth;
  EXPECT_FALSE(rules.is_queue_full({depth - 1, callbacks - 1}));
  EXPECT_TRUE(rules.is_queue_full({depth, 0}));
  EXPECT_TRUE(rules.is_queue_full({0, callbacks}));
  EXPECT_TRUE(rules.is_queue_full({depth - 1, 0}, Margin::an_eighth));
  EXPECT_FALSE(rules.overfills_queue({depth, 0}));
  EXPECT_TRUE(rules.overfills_queue({depth + 1, 0}));
}

TEST(Table, CausesAreListedOnceAndInTheirReleasedOrder) {
  EXPECT_THAT(
      in_listing_order({Cause::lock_order, Cause::legacy_stream, Cause::lock_order, Cause::occupancy}),
      ::testing::ElementsAre(Cause::legacy_stream, Cause::occupancy, Cause::lock_order));
}

}  // namespace
}  // namespace streamjam::testing
