// The blame, on executions that were recorded on a GPU and on runs of the model.

#include "host/analysis/blame/late_timeline.hpp"
#include "host/analysis/blame/reliance.hpp"
#include "tests/watch/execution_json.hpp"
#include "tests/watch/late_cases.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using blame::Execution;

Execution recorded_execution(const std::string& name) {
  return execution_from(json::parse(
      std::ifstream(fs::path(STREAMJAM_SOURCE_DIR) / "tests/watch/executions" / (name + ".json"))));
}

blame::Phase phase_of(const Execution& execution) {
  return blame::measured_phase(execution, blame::launches_in_start_up(execution));
}

blame::Blame blame_of(const Execution& execution) {
  return blame::find_blame(execution, phase_of(execution), Rules(h100(), {}));
}

class RecordedBlame : public ::testing::TestWithParam<LateCase> {};
INSTANTIATE_TEST_SUITE_P(recorded, RecordedBlame, ::testing::ValuesIn(late_cases),
                         [](const auto& test) { return as_test_name(test.param.name); });

TEST_P(RecordedBlame, NamesTheCauseAndTheLine) {
  const Execution execution = recorded_execution(GetParam().name);
  const blame::Blame blame = blame_of(execution);
  ASSERT_FALSE(blame.lines.empty());
  EXPECT_EQ(name_of(blame.totals.front().delay), GetParam().cause);
  EXPECT_EQ(name_of(blame.lines.front().delay), GetParam().cause);
  EXPECT_EQ(blame.lines.front().site.line, line_marked("programs/late.cu", GetParam().name));
  EXPECT_GE(blame.explained_share(), 0.9);
  EXPECT_EQ(phase_of(execution).unawaited_step, no_index);
}

TEST_P(RecordedBlame, PutsItsReasonOnEachLateKernel) {
  const Execution execution = recorded_execution(GetParam().name);
  const blame::Blame blame = blame_of(execution);
  const Timeline timeline = blame::timeline_of(execution, phase_of(execution), blame, 100'000);
  const auto is_late_kernel = [](const Timeline::Span& span) {
    return span.kind == Timeline::Span::Kind::kernel && span.late && !span.late->reason.empty();
  };
  EXPECT_EQ(std::ranges::count_if(timeline.spans, is_late_kernel), blame.late_kernels);
  EXPECT_FALSE(timeline.is_partial);
  EXPECT_LT(blame::timeline_of(execution, phase_of(execution), blame, 20).spans.size(), 40);
}

// Each figure is what the case's twin gained on the GPU that recorded the execution.
TEST(RecordedEstimates, AreWithinAFifthOfWhatTheFixGains) {
  for (const auto& [name, gain] : {std::pair{"processes", 4.27},
                                   {"free", 1.90},
                                   {"first-launch", 1.79},
                                   {"pageable-copy", 3.99},
                                   {"callback", 2.59},
                                   {"lock", 3.94}})
    EXPECT_NEAR(blame_of(recorded_execution(name)).totals.front().estimated_gain.value_or(0), gain, gain / 5)
        << name;
}

TEST(RecordedPhase, LeavesOutTheWarmUp) {
  EXPECT_EQ(phase_of(recorded_execution("stream-zero")).launches, 160);
  // This first launch is no part of start-up, since it holds up work that is under way.
  EXPECT_EQ(phase_of(recorded_execution("first-launch")).launches, 602);
}

TEST(RecordedReliance, IsFoundOnlyWhereTheLegacyStreamOrdersOneThreadsWork) {
  const auto found = blame::find_reliances(recorded_execution("relies-on-legacy"));
  ASSERT_FALSE(found.empty());
  EXPECT_EQ(found.front().later.line, line_marked("programs/late.cu", "relies-on-legacy"));
  EXPECT_EQ(found.front().earlier.line, found.front().later.line - 1);
  for (const char* name : {"stream-zero", "shared-stream", "many-streams", "callback"})
    EXPECT_THAT(blame::find_reliances(recorded_execution(name)), ::testing::IsEmpty()) << name;
}

TEST(RecordedReliance, IsFoundWhereAThreadLeavesItsWorkToAnother) {
  Execution execution = recorded_execution("stream-zero");
  const Index leaver = execution.step_of(execution.work.back()).thread;
  for (auto& step : execution.steps) {
    if (step.thread == leaver && step.call == Call::stream_sync) step.call = Call::information;
  }
  // The others' syncs come last.
  execution.steps.push_back({.begin = execution.work.back().start,
                             .end = execution.work.back().end,
                             .site = execution.step_of(execution.work.back()).site,
                             .stream = execution.step_of(execution.work.back()).stream,
                             .call = Call::stream_sync});
  EXPECT_THAT(
      blame::find_reliances(execution),
      ::testing::Contains(::testing::Field(&blame::Reliance::kind, blame::Reliance::Kind::legacy_hand_over)));
}

/// A scenario with one step on each line, in which the model holds kernels back for a known reason.
struct ModelCase {
  std::string cause;
  int line = 0;
  std::string yaml;
};

/// With one connection, all work is known to be in one queue.
Execution execution_on_model(const std::string& yaml) {
  const Plan plan = plan_of(yaml);
  const Result result =
      Runner({.engine = Engine::model, .records_timeline = true}, launcher()).run(scenario_of(yaml));
  const Timeline timeline = result.outcome.timeline.value_or(Timeline());
  const auto stamp = [](double microseconds) { return static_cast<Stamp>(microseconds * 1e3) + 1; };
  const auto op_of = [&](const Timeline::Span& call) -> const Op& {
    return *std::ranges::find_if(
        plan.ops, [&](const Op& op) { return op.position.line == call.line && op.actor == call.track; });
  };
  Execution execution{.threads = std::vector<Execution::Thread>(timeline.tracks.size())};
  for (const auto& stream : plan.streams) execution.streams.push_back({stream.name, stream.traits.kind});
  std::vector<Index> calls;
  for (Index index = 0; index < timeline.spans.size(); ++index) {
    if (!timeline.spans[index].is_in_stream() && calls_cuda(op_of(timeline.spans[index]).kind))
      calls.push_back(index);
  }
  std::ranges::stable_sort(calls, {}, [&](Index index) { return timeline.spans[index].begin; });
  for (const Index index : calls) {
    const Timeline::Span& call = timeline.spans[index];
    const Op& op = op_of(call);
    for (const Timeline::Span& kernel : timeline.spans) {
      if (kernel.from != index) continue;
      execution.work.push_back({.start = stamp(kernel.begin),
                                .end = stamp(kernel.end),
                                .step = execution.steps.size(),
                                .queue = plan.rules.queue_count(QueueKind::compute) == 1 ? 0 : no_index,
                                .share = std::min(static_cast<float>(op.work.shape.grid) / 4224, 1.0F)});
    }
    execution.steps.push_back({.begin = stamp(call.begin),
                               .end = stamp(call.end),
                               .thread = call.track,
                               .site = execution.sites.size(),
                               .stream = op.stream,
                               .call = op.call,
                               .queued = op.kernels > 0 ? std::optional(WorkKind::kernel) : std::nullopt});
    execution.sites.push_back({.file = "test.yaml", .line = call.line});
  }
  return execution;
}

const std::vector<ModelCase> model_cases{
    {"legacy-stream", 6, R"(streams: {side: blocking}
threads:
  t:
    steps:
      - {launch: k, stream: side, takes: 200ms}
      - {launch: k, takes: 1ms}
      - sync: device)"},
    {"stream-order", 6, R"(streams: {one: non-blocking}
threads:
  t:
    count: 3
    steps:
      - {launch: k, stream: one, takes: 100ms}
      - sync: one)"},
    {"queue-aliasing", 8, R"(env: {CUDA_DEVICE_MAX_CONNECTIONS: 1}
streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    steps:
      - {launch: k, stream: a, takes: 200ms}
      - {launch: k, stream: a, takes: 1ms}
      - {launch: k, stream: b, takes: 1ms}
      - sync: device)"},
    {"occupancy", 6, R"(streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    steps:
      - {launch: k, stream: a, grid: 4224, takes: 200ms}
      - {launch: k, stream: b, takes: 1ms}
      - sync: device)"},
    {"implicit-sync", 6, R"(streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    steps:
      - {launch: k, stream: a, takes: 200ms}
      - sync: device
      - {launch: k, stream: b, takes: 1ms}
      - sync: b)"},
    {"host-sync", 6, R"(streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    steps:
      - {launch: k, stream: a, takes: 200ms}
      - sync: a
      - {launch: k, stream: b, takes: 1ms}
      - sync: b)"},
    {"host-steps", 6, R"(threads:
  t:
    steps:
      - {launch: k, takes: 1ms}
      - sleep: 200ms
      - {launch: k, takes: 1ms}
      - sync: device)"},
};

class ModelBlame : public ::testing::TestWithParam<ModelCase> {};
INSTANTIATE_TEST_SUITE_P(model, ModelBlame, ::testing::ValuesIn(model_cases),
                         [](const auto& test) { return as_test_name(test.param.cause); });

TEST_P(ModelBlame, NamesTheRuleThatTheModelApplied) {
  const blame::Blame blame = blame_of(execution_on_model(GetParam().yaml));
  ASSERT_FALSE(blame.lines.empty());
  EXPECT_EQ(name_of(blame.lines.front().delay), GetParam().cause);
  EXPECT_EQ(blame.lines.front().site.line, GetParam().line);
}

/// One thread launches a kernel of 1 ms, and 5 ms later another that could have followed it at once.
Execution with_a_gap(Execution::Step between) {
  const Execution::Step launch{.stream = 0, .call = Call::launch, .queued = WorkKind::kernel};
  Execution execution{
      .sites = {{.line = 1}}, .threads = {{}}, .streams = {{}}, .steps = {launch, between, launch}};
  std::tie(execution.steps[0].begin, execution.steps[0].end) = std::pair{1'000, 4'000};
  std::tie(execution.steps[1].begin, execution.steps[1].end) = std::pair{5'000, 5'990'000};
  std::tie(execution.steps[2].begin, execution.steps[2].end) = std::pair{6'000'000, 6'003'000};
  execution.work = {{.start = 6'000, .end = 1'000'000, .step = 0},
                    {.start = 6'005'000, .end = 7'000'000, .step = 2}};
  return execution;
}

TEST(BlameOfWaits, CountsTheGilAndLocksButNotAWaitForWork) {
  EXPECT_EQ(name_of(blame_of(with_a_gap({.site = 0, .wait = WaitKind::gil})).lines.at(0).delay), "gil");
  EXPECT_EQ(name_of(blame_of(with_a_gap({.site = 0, .wait = WaitKind::python_lock})).lines.at(0).delay),
            "host-lock");
  const blame::Blame idle = blame_of(with_a_gap({.site = 0, .wait = WaitKind::condition}));
  EXPECT_EQ(idle.idle, 4'990'000);
  EXPECT_LT(idle.lost, 30'000);
}

TEST(BlameOfWaits, LeavesADelayWithNoReasonUnexplained) {
  Execution execution = with_a_gap({.wait = WaitKind::condition});
  execution.work.back().start = 6'900'000;
  EXPECT_LT(blame_of(execution).explained_share(), 0.1);
}

}  // namespace
}  // namespace streamjam::testing
