#include <gmock/gmock.h>

#include "common/journal/shared_memory.hpp"
#include "host/sweep/figures.hpp"
#include "tests/support/scenarios.hpp"

namespace streamjam::testing {
namespace {

/// The timeline of a process that launched one kernel of 100 us. Both times are microseconds on the host's
/// clock. The GPU's clock is far ahead of that, as a real one is.
Timeline timeline_of_one_kernel(std::uint64_t launched, std::uint64_t started) {
  constexpr std::uint64_t gpu_ahead = 1'800'000'000'000'000'000;
  Plan plan = plan_of("threads: {t: {steps: [{launch: k}]}}");
  plan.spans_kept = 16;
  const SharedMemory memory = SharedMemory::create(Journal::bytes_for(plan));
  const Journal journal(plan, memory.bytes());
  const auto launch = static_cast<std::uint32_t>(plan.routines[plan.threads[0].routine].front());
  journal.step_spans(0)[0] = {.op = launch, .begin = launched * 1000, .end = (launched + 2) * 1000};
  journal.actors[0].spans = 1;
  journal.kernel_spans(0)[0] = {gpu_ahead + (started * 1000), gpu_ahead + ((started + 100) * 1000), launch};
  journal.lane_spans[0].started = 1;
  return read_timeline(journal);
}

std::vector<double> span_begins(const Timeline& timeline) {
  std::vector<double> begins(timeline.spans.size());
  std::ranges::transform(timeline.spans, begins.begin(), &Timeline::Span::begin);
  return begins;
}

// All three launch at about the same time, and the GPU then runs them in turn.
TEST(MergedTimeline, ShowsProcessesTakingTurns) {
  for (const bool is_counted_from_zero : {false, true}) {
    Timeline all;
    for (const auto& [launched, started] : {std::pair{1010, 1205}, {1000, 1005}, {1020, 1405}}) {
      const Timeline one = timeline_of_one_kernel(launched, started);
      all.append(is_counted_from_zero ? one.from_zero() : one, " of a process");
    }
    EXPECT_THAT(span_begins(all), ::testing::ElementsAre(1010, 1200, 1000, 1000, 1020, 1400));
    EXPECT_EQ(RunFigures(all).peak_concurrency, 1U);
    EXPECT_DOUBLE_EQ(RunFigures(all).gpu_busy, 0.6);
  }
}

TEST(MergedTimeline, KeepsARealOverlap) {
  Timeline all = timeline_of_one_kernel(1000, 1005);
  all.append(timeline_of_one_kernel(1000, 1055), " of another process");
  EXPECT_THAT(span_begins(all), ::testing::ElementsAre(1000, 1000, 1000, 1050));
  EXPECT_EQ(RunFigures(all).peak_concurrency, 2U);
}

using Span = Timeline::Span;

Timeline timeline_on_model(const std::string& yaml) {
  Plan plan = plan_of(yaml);
  plan.spans_kept = 256;
  return run_in_process(plan, {}).timeline.value_or(Timeline());
}

Span span_named(const Timeline& timeline, const std::string& name, Span::Kind kind) {
  const auto found = std::ranges::find_if(
      timeline.spans, [&](const Span& span) { return span.name == name && span.kind == kind; });
  if (found == timeline.spans.end()) throw std::logic_error("the timeline has no " + name);
  return *found;
}

TEST(RunTimeline, PutsCopiesAndCallbacksBetweenTheKernelsOfTheirStream) {
  const std::string chain =
      "{launch: first}, {copy: to-host, bytes: 64MiB}, {launch: second}, {callback: [{spin: 1ms}]}";
  for (const std::string& steps : {chain, "{graph: [" + chain + "]}"}) {
    const Timeline timeline = timeline_on_model("threads: {t: {steps: [" + steps + ", {sync: default}]}}");
    const Span second = span_named(timeline, "second", Span::Kind::kernel);
    const Span copy = span_named(timeline, "copy to-host", Span::Kind::copy);
    const Span callback = span_named(timeline, "callback", Span::Kind::callback);
    EXPECT_TRUE(copy.is_inferred);
    EXPECT_GE(copy.begin, span_named(timeline, "first", Span::Kind::kernel).end);
    EXPECT_EQ(copy.end, second.begin);
    EXPECT_GE(callback.end - callback.begin, 1000);
    EXPECT_EQ(std::pair(copy.track, callback.track), std::pair(second.track, second.track));
    EXPECT_NE(callback.from, no_index);
  }
}

TEST(RunTimeline, SaysWhyAKernelWasLate) {
  // In each, `late` is launched while `slow` runs.
  const auto late_in = [](const std::string& head, const std::string& slow, const std::string& rest) {
    const Timeline timeline =
        timeline_on_model(head + "\nthreads: {t: {steps: [{launch: slow, takes: 300ms, " + slow + "}, " +
                          rest + ", {sync: device}]}}");
    return span_named(timeline, "late", Span::Kind::kernel)
        .late.value_or(Timeline::Late{.cause = "not late"});
  };
  const std::string two = "streams: {a: non-blocking, b: non-blocking}";
  const auto ordered = late_in("streams: {a: blocking}", "stream: a", "{launch: late}");
  EXPECT_EQ(std::tie(ordered.cause, ordered.reason, ordered.is_inferred),
            std::tuple("legacy-stream", "the legacy stream put it after kernel slow of thread t", false));
  EXPECT_EQ(late_in(two, "stream: a, grid: 264, block: 1024", "{launch: late, stream: b}").cause,
            "occupancy");
  EXPECT_EQ(late_in("env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}\n" + two, "stream: a",
                    "{launch: next, stream: a}, {launch: late, stream: b}")
                .cause,
            "queue-aliasing");
  EXPECT_EQ(late_in(two, "stream: a",
                    "{record: e, stream: a}, {wait_event: e, stream: b}, {launch: late, stream: b}")
                .reason,
            "it came after wait_event e in its stream");
  EXPECT_EQ(late_in(two, "stream: a", "{launch: late, stream: a}").cause, "not late");
}

TEST(RunTimeline, MarksWorkThatNeverStarted) {
  const Timeline timeline = timeline_on_model(
      "threads: {t: {steps: [{launch: held, waits: f}, {launch: k, times: 3}, {sync: default}, {set: f}]}}");
  EXPECT_TRUE(span_named(timeline, "held", Span::Kind::kernel).is_open);
  const Span queued = span_named(timeline, "k, and 2 kernels behind it", Span::Kind::queued);
  EXPECT_EQ(timeline.spans.at(queued.from).name, "launch k");
}

}  // namespace
}  // namespace streamjam::testing
