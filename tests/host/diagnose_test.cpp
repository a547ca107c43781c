// The diagnosis on snapshots made by hand: states that a run would reach only by luck.

#include "host/analysis/diagnose/diagnose.hpp"

#include <gmock/gmock.h>

#include <random>

#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using Activity = Snapshot::Activity;
using Progress = Snapshot::Progress;

constexpr Index legacy = 0;
constexpr Index side = 1;
constexpr Snapshot::FlagWait ready{0, 1};

class Diagnosis : public ::testing::Test {
 protected:
  Diagnosis() {
    const SmRange all{0, h100().device.sms};
    state.streams = {{"legacy", "", {StreamKind::legacy, 0, all}},
                     {"side", "side", {StreamKind::blocking, 0, all}}};
    state.flags = {{"ready"}};
    state.actors = {{.name = "a", .group = "a"}, {.name = "b", .group = "b"}, {.name = "c", .group = "c"}};
  }

  /// A kernel in a lane of its own, whose launch call spanned these times.
  Snapshot::Work& kernel(std::string_view name, Index stream, Ticket entered, Ticket returned,
                         Progress progress) {
    const Index lane = state.work.size();
    return state.work.emplace_back(Snapshot::Work{.name = name,
                                                  .stream = stream,
                                                  .submitter = lane,
                                                  .lane = lane,
                                                  .entered = entered,
                                                  .returned = returned,
                                                  .progress = progress});
  }

  [[nodiscard]] std::vector<Cause> causes() const {
    const auto deadlocks = find_deadlocks(state, rules);
    return deadlocks.empty() ? std::vector<Cause>()
                             : describe_deadlock(state, rules, deadlocks.front()).causes;
  }

  Snapshot state;
  Rules rules{h100(), {}};
};

TEST_F(Diagnosis, SettlesOverlappingLaunchesByWhichKernelRuns) {
  kernel("consume", side, 20, 40, Progress::not_started).waits = ready;
  kernel("publish", legacy, 10, 30, Progress::not_started).raises_at_end = {{0}};
  EXPECT_THAT(causes(), IsEmpty());
  state.work.front().progress = Progress::started;
  EXPECT_THAT(causes(), ElementsAre(Cause::legacy_stream));
  EXPECT_EQ(find_deadlocks(state, rules).at(0).evidence, Evidence::documented);
}

TEST_F(Diagnosis, InfersThatWorkWhichDoesNotStartLostItsRace) {
  state.streams.push_back({"third", "third", state.streams[side].traits});
  kernel("consume", side, 2, 4, Progress::started).waits = ready;
  kernel("stage", legacy, 5, 5, Progress::not_started);
  kernel("publish", 2, 5, 5, Progress::not_started).raises_at_end = {{0}};
  ASSERT_THAT(causes(), ElementsAre(Cause::legacy_stream));
  EXPECT_EQ(find_deadlocks(state, rules).at(0).evidence, Evidence::inferred);
}

TEST_F(Diagnosis, InfersNoOrderOfCallsThatContradictsItself) {
  kernel("slow call", legacy, 10, 50, Progress::not_started);
  kernel("early", legacy, 15, 20, Progress::not_started);
  kernel("late", legacy, 30, 40, Progress::not_started);
  EXPECT_THAT(causes(), IsEmpty());
}

// A GPU that is busy with another process can leave all of this work unstarted for any length of time.
TEST_F(Diagnosis, FindsNoDeadlockAmongWorkThatWaitsOnlyForItsTurn) {
  state.streams.resize(14, state.streams[side]);
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    std::mt19937_64 random(seed);
    state.work.clear();
    const Index streams = 1 + (random() % state.streams.size());
    // The driver takes the calls in this order, each at some time between its entry and its return.
    for (Ticket taken = 100, last = 120 + (random() % 300); taken < last; taken += 10) {
      const Ticket slack = random() % 3 == 0 ? 90 : 5;
      const Index stream = random() % streams;
      const Ticket entered = taken - (random() % slack);
      const Ticket returned = taken + (random() % slack);
      const bool runs = state.work.empty() && seed % 2 == 0;
      kernel("k", stream, entered, returned, runs ? Progress::started : Progress::not_started);
    }
    std::ranges::shuffle(state.work, random);
    ASSERT_TRUE(find_deadlocks(state, rules).empty()) << "seed " << seed;
  }
}

TEST_F(Diagnosis, CountsOnAThreadThatCanStillRaiseTheFlag) {
  kernel("consume", side, 10, 20, Progress::started).waits = {0, 2};
  kernel("publish", legacy, 30, 40, Progress::not_started).raises_at_end = {{0}};
  state.actors[2].will_raise = {{0, 2}};
  EXPECT_THAT(causes(), IsEmpty());
  state.actors[2].will_raise = {{0, 1}};
  EXPECT_THAT(causes(), ElementsAre(Cause::legacy_stream));
  state.actors[2].will_raise = {};
  EXPECT_THAT(causes(), ElementsAre(Cause::missing_signal));
}

TEST_F(Diagnosis, LeavesAVictimsMechanismOutOfTheCauses) {
  kernel("serve", side, 10, 20, Progress::started).waits = ready;
  state.actors[0] = {.name = "a",
                     .will_raise = {{0}},
                     .activity = Activity::cuda_call,
                     .call = Call::stream_sync,
                     .entered = 30,
                     .stream = side};
  state.actors[1] = {.name = "b", .activity = Activity::cuda_call, .call = Call::free, .entered = 40};
  kernel("behind", legacy, 35, 36, Progress::not_started);
  EXPECT_THAT(causes(), ElementsAre(Cause::circular_wait));
}

TEST_F(Diagnosis, InfersThatABlockedSyncLostItsRace) {
  state.actors[1] = {.name = "b",
                     .will_raise = {{0}},
                     .activity = Activity::cuda_call,
                     .call = Call::device_sync,
                     .entered = 10};
  kernel("serve", side, 20, 30, Progress::started).waits = ready;
  ASSERT_THAT(causes(), ElementsAre(Cause::circular_wait));
  EXPECT_EQ(find_deadlocks(state, rules).at(0).evidence, Evidence::inferred);
}

TEST_F(Diagnosis, TellsLockOrderFromOtherMutexWaits) {
  state.mutexes = {{"m", 1}};
  state.actors[0] = {.name = "a", .will_raise = {{0}}, .activity = Activity::lock, .mutex = 0};
  state.actors[1] = {.name = "b", .activity = Activity::await, .waits = {ready}};
  EXPECT_THAT(causes(), ElementsAre(Cause::circular_wait));
  state.actors[1] = {.name = "b", .activity = Activity::ended};
  EXPECT_THAT(causes(), ElementsAre(Cause::missing_signal));
  state.mutexes = {{"m", 0}};
  EXPECT_THAT(causes(), ElementsAre(Cause::lock_order));
}

}  // namespace
}  // namespace streamjam::testing
