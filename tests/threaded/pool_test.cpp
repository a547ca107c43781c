#include <gmock/gmock.h>
#include <pthread.h>
#include <sched.h>

#include <mutex>
#include <set>
#include <thread>

#include "common/journal/shared_memory.hpp"
#include "common/plan/compile.hpp"
#include "common/plan/empty_kernels.hpp"
#include "common/text/format.hpp"
#include "host/harness/watchdog/failures.hpp"
#include "host/harness/watchdog/take_snapshot.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

/// Passes each call on only if `before` says so.
class Intercepted final : public Driver {
 public:
  using Hook = std::function<bool(const Request&, const Journal&)>;

  Intercepted(std::unique_ptr<Driver> inner, const Journal& journal, Hook before)
      : inner_(std::move(inner)), journal_(journal), before_(std::move(before)) {}

  static DriverWrapper by(const Hook& before) {
    return [=](std::unique_ptr<Driver> inner, const Journal& journal) {
      return std::make_unique<Intercepted>(std::move(inner), journal, before);
    };
  }

  void attach(Index thread) override { inner_->attach(thread); }
  void call(const Request& request) override {
    if (before_(request, journal_)) inner_->call(request);
  }
  void drain() override { inner_->drain(); }

 private:
  std::unique_ptr<Driver> inner_;
  const Journal& journal_;
  Hook before_;
};

std::string failure_name(const Outcome& outcome) {
  return outcome.finding.error_name();
}

class Chains : public ::testing::TestWithParam<Engine> {
 protected:
  void SetUp() override {
    if (GetParam() == Engine::cuda && find_gpu(0, false).status == GpuReport::Status::absent)
      GTEST_SKIP() << "no GPU";
  }

  static Outcome run_dropping(std::uint64_t ordinal) {
    return run_in_process(
        plan_of("threads: {t: {steps: [{launch: k, times: 10}]}}"), {.engine = GetParam()}, {},
        Intercepted::by([=](const Request& request, const Journal&) { return request.ordinal != ordinal; }));
  }
};

TEST_P(Chains, ReportAKernelThatRanOutOfTurn) {
  EXPECT_EQ(failure_name(run_dropping(4)), "out-of-order");
}

TEST_P(Chains, ReportALostLastLaunch) {
  EXPECT_EQ(failure_name(run_dropping(10)), "lost-launch");
}

INSTANTIATE_TEST_SUITE_P(model, Chains, ::testing::Values(Engine::model));
INSTANTIATE_TEST_SUITE_P(cuda, Chains, ::testing::Values(Engine::cuda));

using Lease = Chains;

TEST_P(Lease, EndsAWaitingKernelThatNoWatchdogRenews) {
  const Plan plan = plan_of("flags: [never]\nthreads: {t: {steps: [{launch: k, waits: never, times: 50}]}}");
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());
  store(journal.control->lease_nanoseconds, static_cast<std::uint64_t>(Duration(100ms).count()));
  const Job job{.engine = GetParam()};
  run_pool(journal, driver_for(job, journal), {});
  EXPECT_NE(load(journal.run->phase), Phase::completed);
  EXPECT_EQ(failure_name({find_failure(journal).value_or(Finding())}), "lease-expired");
}

INSTANTIATE_TEST_SUITE_P(cuda, Lease, ::testing::Values(Engine::cuda));

TEST(Pool, NamesAndPinsItsWorkers) {
  std::mutex mutex;
  std::set<std::string> names;
  const auto note_thread = [&](const Request&, const Journal&) {
    std::array<char, 16> name{};
    pthread_getname_np(pthread_self(), name.data(), name.size());
    cpu_set_t cpus;
    sched_getaffinity(0, sizeof cpus, &cpus);
    const std::scoped_lock lock(mutex);
    names.insert(text("{} on {} CPU", name.data(), CPU_COUNT(&cpus)));
    return true;
  };
  run_in_process(plan_of("threads: {w: {count: 2, steps: [{launch: k}]}, a-rather-long-thread-name: {steps: "
                         "[{launch: k}]}}"),
                 {.pool = {.pin = true}}, {}, Intercepted::by(note_thread));
  EXPECT_THAT(names, ElementsAre("a-rather-long-t on 1 CPU", "w[0] on 1 CPU", "w[1] on 1 CPU"));
}

TEST(Pool, BlamesTheStepWhoseCallFailed) {
  const auto fail = [](const Request& request, const Journal&) {
    if (request.op->kind == OpKind::alloc) throw DriverError("cudaErrorMemoryAllocation", "out of memory");
    return true;
  };
  const Outcome outcome =
      run_in_process(plan_of("threads:\n  t:\n    steps:\n      - launch: k\n      - alloc: b"), {}, {},
                     Intercepted::by(fail));
  const Failure failure = outcome.finding.failure.value_or(Failure());
  EXPECT_EQ(std::tie(failure.name, failure.thread, failure.call, failure.line),
            std::tuple("cudaErrorMemoryAllocation", "t", "cudaMalloc", 5));
}

TEST(Pool, RecordsEachEmptyKernelUnderItsOwnStepWhenStreaksAreCutShort) {
  Plan plan = plan_of("threads: {t: {steps: [{launch: a}, {launch: b}, {launch: c}, {launch: d}]}}");
  make_idle_kernels_empty(plan);
  std::vector<std::string> launched;
  const auto note_and_cut_short = [&](const Request&, const Journal& journal) {
    launched.push_back(plan.ops[load(journal.ring(0)[launched.size()].op)].name);
    journal.tickets->take();
    return false;
  };
  const Outcome outcome = run_in_process(plan, {}, {}, Intercepted::by(note_and_cut_short));
  EXPECT_EQ(outcome.finding.verdict, Verdict::completes);
  EXPECT_THAT(launched, ElementsAre("a", "b", "c", "d"));
}

TEST_P(Chains, RunSeparateStepsInOrderAndAsOftenAsWritten) {
  const Outcome outcome = run_in_process(plan_of(R"(
threads:
  t:
    count: 3
    repeat: 20
    steps:
      - {launch: a}
      - {launch: b, grid: 2}
      - {launch: c}
      - {repeat: 3, steps: [{launch: d}, {launch: e}]}
      - {repeat: 4, steps: [{launch: f, times: 2}]}
      - {launch: g}
      - {sync: default})"),
                                         {.engine = GetParam()});
  // Each kernel checks its place in its lane, and the pool checks their number.
  EXPECT_EQ(outcome.finding.verdict, Verdict::completes) << failure_name(outcome);
}

TEST(Pool, BlamesTheFailedStepOfAStreak) {
  const auto fail = [](const Request& request, const Journal&) {
    if (request.op->name == "d") throw DriverError("cudaErrorInvalidValue", "invalid");
    return true;
  };
  const Outcome outcome =
      run_in_process(plan_of("threads:\n  t:\n    steps:\n      - launch: a\n      - launch: b\n      - "
                             "launch: c\n      - launch: d\n      - launch: e"),
                     {}, {}, Intercepted::by(fail));
  EXPECT_EQ(outcome.finding.failure.value_or(Failure()).line, 7);
}

TEST(Journal, NamesEachPendingStepOfAStreak) {
  const Outcome outcome = run_in_process(plan_of(R"(
threads: {t: {steps: [{launch: held, waits: f}, {launch: a}, {launch: b}, {launch: c}, {launch: d}, {sync: default}, {set: f}]}})"),
                                         {});
  const Pending pending = outcome.finding.pending.value_or(Pending());
  std::vector<std::string> names;
  for (const Pending::Work& work : pending.streams.at(0).work) names.push_back(work.name);
  EXPECT_THAT(names, ElementsAre("kernel held", "kernel a", "kernel b", "kernel c", "kernel d"));
}

TEST(Pool, RunsEveryKindOfWaitUnderJitter) {
  const Outcome outcome = run_in_process(plan_of(R"(
streams: {lane: {kind: blocking, count: 4}}
threads:
  t:
    count: 4
    repeat: 60
    steps:
      - {barrier: b}
      - {launch: k, stream: lane, times: 3, sets: done}
      - {callback: [{lock: m}, {set: called}, {unlock: m}], stream: lane}
      - {record: e$i, stream: lane}
      - {wait_event: e$next, stream: lane}
      - {graph: [{launch: j, times: 3}]}
      - {lock: m}
      - {unlock: m}
      - {await: called, count: 4}
      - {sync: e$i})"),
                                         {.pool = {.jitter = 50us}});
  EXPECT_EQ(outcome.finding.verdict, Verdict::completes);
}

TEST(Pool, EndsAfterEachKindOfHang) {
  for (const auto* name :
       {"forum-resident-kernel", "free-beside-resident-kernel", "callback-behind-full-queue",
        "mutexes-in-opposite-order", "wait-value-before-write", "grid-larger-than-gpu"}) {
    EXPECT_EQ(run_in_process(compile(load_scenario(name), h100()), {}).finding.verdict, Verdict::deadlock)
        << name;
  }
}

TEST(Journal, NeverLosesARaiseThatIsStillToCome) {
  constexpr std::uint64_t raises = 12'000;
  const Plan plan = plan_of(text(R"(
streams: {{a: non-blocking}}
threads:
  t: {{repeat: {}, steps: [{{launch: k, stream: a, sets: f}}, {{callback: [{{set: f}}], stream: a}}, {{set: f}}]}})",
                                 raises / 3));
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());
  const Job job;
  const std::jthread pool([&] { run_pool(journal, driver_for(job, journal), {}); });
  for (bool has_ended = false; !has_ended; std::this_thread::yield()) {
    has_ended = load(journal.run->phase) > Phase::running;
    const Snapshot snapshot = take_snapshot(journal);
    std::uint64_t reachable = snapshot.flags.front().value;
    for (const auto& work : snapshot.work) reachable += work.raises_at_end.size();
    for (const auto& actor : snapshot.actors)
      reachable += actor.will_raise.empty() ? 0 : actor.will_raise.front().amount;
    ASSERT_GE(reachable, raises);
  }
  EXPECT_EQ(journal.flag_value(0), raises);
}

// The watchdog would call that a deadlock if the thread lost its core just then.
TEST(Journal, NeverShowsAThreadWaitingForTheMutexThatItHasJustTaken) {
  const Plan plan = plan_of("threads: {t: {repeat: 1000000, steps: [{lock: m}, {unlock: m}]}}");
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());
  const Job job;
  const std::jthread pool([&] { run_pool(journal, driver_for(job, journal), {}); });
  while (load(journal.run->phase) <= Phase::running) {
    const Snapshot snapshot = take_snapshot(journal);
    const Snapshot::Actor& thread = snapshot.actors.front();
    if (thread.activity == Snapshot::Activity::lock && snapshot.mutexes.front().owner == 0) {
      ASSERT_NE(load(journal.actors.front().turns), thread.turn);
    }
  }
  EXPECT_EQ(load(journal.run->phase), Phase::completed);
}

TEST(Journal, KeepsPendingWorkWhenItsRingIsFull) {
  const Outcome outcome = run_in_process(plan_of(R"(
threads: {t: {steps: [{launch: k, waits: f}, {repeat: 20000, steps: [{record: e}]}, {set: f}]}})"),
                                         {}, {.timeout = 500ms});
  EXPECT_EQ(failure_name(outcome), "journal-full");
  const Pending pending = outcome.finding.pending.value_or(Pending());
  EXPECT_EQ(pending.streams.at(0).work.at(0).name, "kernel k");
}

TEST(Journal, KeepsToItsFirstSlotsWhileAThreadSyncs) {
  const Plan plan =
      plan_of("threads: {t: {repeat: 3000, steps: [{launch: k}, {record: e}, {sync: default}]}}");
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());
  const Job job;
  run_pool(journal, driver_for(job, journal), {});
  EXPECT_EQ(std::ranges::count(journal.ring(0), 1, &Submission::count), 2);
  EXPECT_THAT(take_snapshot(journal).work, ::testing::IsEmpty());
}

TEST(Journal, DoesNotGrowWithRepeat) {
  const auto bytes = [](int repeat) {
    return Journal::bytes_for(
        plan_of(text("threads: {{t: {{repeat: {}, steps: [{{launch: k}}]}}}}", repeat)));
  };
  EXPECT_EQ(bytes(5000), bytes(1'000'000'000));
}

TEST(Watching, NeedsAProfileThatFitsToInferADeadlock) {
  const Plan plan = compile(load_scenario("hyper-q-rendezvous"), h100());
  const Finding finding = run_in_process(plan, {}, {.timeout = 500ms, .profile_fits = false}).finding;
  EXPECT_EQ(finding.verdict, Verdict::stall);
  EXPECT_THAT(finding.causes, ElementsAre(Cause::queue_aliasing));
}

TEST(Watching, TimesAVerdictFromTheArrivalOfWorkThatNeverMoved) {
  const Outcome outcome =
      run_in_process(plan_of("threads: {t: {steps: [{sleep: 1s}, {wait_value: f}, {write_value: f}]}}"), {});
  EXPECT_EQ(outcome.finding.verdict, Verdict::deadlock);
  EXPECT_GT(outcome.elapsed - outcome.to_verdict, 500ms);
}

TEST(Watching, TakesASlowCallForNoDeadlock) {
  const auto dawdle = [](const Request& request, const Journal&) {
    if (request.op->name != "waiter") std::this_thread::sleep_for(150ms);
    return true;
  };
  const Outcome outcome = run_in_process(plan_of(R"(
streams: {a: non-blocking}
threads:
  t: {steps: [{launch: waiter, stream: a, waits: f}, {alloc: b}, {create_stream: s}, {sync: s}, {launch: k, sets: f}]})"),
                                         {}, {}, Intercepted::by(dawdle));
  EXPECT_EQ(outcome.finding.verdict, Verdict::completes);
}

}  // namespace
}  // namespace streamjam::testing
