// From histories to records: those that were made on a GPU, and some that are written here.

#include "common/plan/compile.hpp"
#include "host/analysis/record/record.hpp"
#include "host/explore/explore.hpp"
#include "tests/watch/recorded.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

Finding finding_of_record(const std::string& record) {
  return explore_schedules(plan_of(record), {.aim = ExploreOptions::Aim::verdict}).finding;
}

/// The history as it would be if the watcher had kept one event fewer.
void drop_oldest(watched::History& history) {
  history.events.pop_front();
  ++history.dropped;
}

std::vector<WatchedHang> watched_deadlocks() {
  auto deadlocks = watched_hangs;
  std::erase_if(deadlocks, [](const WatchedHang& hang) { return hang.verdict != "deadlock"; });
  return deadlocks;
}

class RecordedHistories : public ::testing::TestWithParam<WatchedHang> {};
INSTANTIATE_TEST_SUITE_P(Each, RecordedHistories, ::testing::ValuesIn(watched_deadlocks()), name_of_hang);

TEST_P(RecordedHistories, ReproduceTheDeadlockWhereverTheyBegin) {
  Recorded recorded(GetParam().name);
  const ProcessReport report = recorded.report();
  for (;; drop_oldest(recorded.history)) {
    const auto record = record_scenario(recorded.history, recorded.observation, report);
    const Finding found = finding_of_record(record);
    ASSERT_EQ(found.verdict, Verdict::deadlock) << record;
    ASSERT_EQ(found.causes, report.finding.causes) << record;
    if (recorded.history.events.empty()) break;
  }
}

TEST_P(RecordedHistories, InventNoHangInTheTwinWhereverTheyBegin) {
  Recorded twin(GetParam().name + "-fixed");
  int checked = 0;
  for (; !twin.history.events.empty(); drop_oldest(twin.history)) {
    const auto record = record_scenario(twin.history, twin.observation, {.program = "app"});
    if (record.empty()) continue;
    ASSERT_EQ(finding_of_record(record).verdict, Verdict::completes) << record;
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

/// A worker's callback takes a pool's mutex, and a janitor frees memory under that mutex.
class PoolHistory : public ::testing::Test {
 protected:
  static constexpr watched::Id worker = 0;
  static constexpr watched::Id janitor = 1;
  static constexpr watched::Id driver = 2;
  static constexpr std::uint64_t pool = 0x100;

  void add(watched::Event event) {
    event.began = ++now;
    event.ended = ++now;
    history.events.push_back(event);
  }

  Stamp call(watched::Id thread, watched::Entry entry) {
    entry.thread = thread;
    entry.entered = now + 1;
    entry.returned = now + 2;
    add({.thread = thread, .call = entry});
    return entry.entered;
  }

  void frame() {
    const auto event = ++events;
    call(worker, {.stream = 0, .call = Call::launch, .is_work = true});
    const Stamp queued =
        call(worker, {.stream = 0, .call = Call::host_function, .is_work = true, .kind = WorkKind::callback});
    call(worker,
         {.object = event, .stream = 0, .call = Call::record, .is_work = true, .kind = WorkKind::record});
    add({.kind = watched::EventKind::lock, .thread = driver, .object = pool, .callback = queued});
    add({.kind = watched::EventKind::unlock, .thread = driver, .object = pool, .callback = queued});
    call(worker, {.record = now, .object = event, .call = Call::event_sync});
  }

  void trim() {
    add({.kind = watched::EventKind::lock, .thread = janitor, .object = pool});
    call(janitor, {.call = Call::free_host});
    add({.kind = watched::EventKind::unlock, .thread = janitor, .object = pool});
  }

  [[nodiscard]] std::string record() const {
    const watched::Observation observation{
        .now = now,
        .threads = {{.handle = 1, .name = "worker"}, {.handle = 2, .name = "janitor"}, {.is_helper = true}},
        .streams = {{.facts = {.number = 1, .kind = StreamKind::non_blocking, .callback_started = now}}},
        .variables = {{pool, "pool.mutex"}}};
    return record_scenario(history, observation, {.program = "app"});
  }

  watched::History history;
  Stamp now = 0;
  std::uint64_t events = 0;
};

TEST_F(PoolHistory, ATrimThatWonItsRaceIsADeadlock) {
  for (int round = 1; round <= 50; ++round) {
    frame();
    if (round % 10 == 0) trim();
  }
  const auto written = record();
  EXPECT_THAT(written, AllOf(HasSubstr("- repeat: 50\n"), HasSubstr("- repeat: 5\n"),
                             ContainsRegex("- callback:\n +- lock: pool.mutex\n +- unlock: pool.mutex\n")));
  EXPECT_EQ(finding_of_record(written).causes, (std::vector{Cause::implicit_sync, Cause::host_callback}));
}

TEST_F(PoolHistory, ATrimAfterAJoinIsNone) {
  frame();
  add({.kind = watched::EventKind::wait, .wait = WaitKind::join, .thread = janitor, .object = 1});
  trim();
  EXPECT_THAT(record(), HasSubstr("await: worker_has_ended"));
  EXPECT_EQ(finding_of_record(record()).verdict, Verdict::completes);
}

TEST_F(PoolHistory, AMutexWithNothingUnderItIsLeftOut) {
  frame();
  add({.kind = watched::EventKind::lock, .thread = janitor, .object = pool});
  add({.kind = watched::EventKind::unlock, .thread = janitor, .object = pool});
  call(janitor, {.call = Call::free_host});
  EXPECT_THAT(record(), AllOf(HasSubstr("free: "), ::testing::Not(HasSubstr("pool.mutex"))));
}

}  // namespace
}  // namespace streamjam::testing
