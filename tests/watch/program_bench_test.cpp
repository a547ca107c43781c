// `bench -- COMMAND`: its judgement of made-up runs, its command line, and its results on a GPU.

#include "host/bench/program_advice.hpp"
#include "host/bench/usual_output.hpp"
#include "host/report/program_bench_report.hpp"
#include "tests/watch/late_cases.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

using ::testing::HasSubstr;

TEST(OutputOfARun, MayDifferInTimesAndInTheOrderOfLines) {
  const UsualOutput usual({"a: sum 10\nb: sum 20\ntook 324 ms, 12 frames/s\n"});
  EXPECT_EQ(usual.difference_of("b: sum 20\ntook  43.5 ms, 96 frames/s\na: sum 10\n"), "");
  EXPECT_EQ(usual.weakness(), "");
}

TEST(OutputOfARun, MayNotDifferInANumberOrALine) {
  const UsualOutput usual({"sum 820 in 3 ms\nok\n"});
  EXPECT_EQ(usual.difference_of("sum 780 in 3 ms\nok\n"),
            "it printed 'sum 780 in 3 ms' in place of 'sum 820 in 3 ms'");
  EXPECT_EQ(usual.difference_of("sum 820 in 3 ms\n"), "it did not print 'ok'");
  EXPECT_THAT(usual.difference_of("sum 820 in 3 ms\nok\nbad\n"), HasSubstr("'bad'"));
  EXPECT_THAT(usual.difference_of("sum 820 in 3 ms\nok\nok\n"), HasSubstr("2 lines like 'ok'"));
}

TEST(OutputOfARun, IsComparedOnlyWhereThePlainRunsAgree) {
  const UsualOutput usual({"pid 17 at 0x7fa0: sum 5\n", "pid 23 at 0x7fbc: sum 5\n"});
  EXPECT_EQ(usual.difference_of("pid 99 at 0x1: sum 5\n"), "");
  EXPECT_NE(usual.difference_of("pid 99 at 0x1: sum 6\n"), "");
  EXPECT_THAT(usual.weakness(), HasSubstr("some numbers"));
  EXPECT_THAT(UsualOutput({""}).weakness(), HasSubstr("only its exit status"));
}

/// Two threads launch in the legacy stream and synchronize it, which takes this long.
ProgramRun run_that_takes(double milliseconds, bool is_timed_by_cupti) {
  ProgramRun run{
      .elapsed = std::chrono::seconds(1), .output = "sum 1\n", .gpu = "a GPU", .rules = Rules(h100(), {})};
  run.watched.status = 0;
  const auto end = static_cast<Stamp>(milliseconds * 1e6);
  run.execution = {.threads = {{}, {}}, .streams = {{"legacy", StreamKind::legacy}}};
  for (const Index thread : {0, 1}) {
    run.execution.steps.push_back({.begin = thread + 1,
                                   .end = 100,
                                   .thread = thread,
                                   .stream = 0,
                                   .call = Call::launch,
                                   .queued = WorkKind::kernel});
    if (is_timed_by_cupti)
      run.execution.work.push_back(
          {.start = 100 + (thread * end / 2), .end = (thread + 1) * end / 2, .step = thread});
  }
  for (const Index thread : {0, 1})
    run.execution.steps.push_back(
        {.begin = 200, .end = end + 1, .thread = thread, .stream = 0, .call = Call::stream_sync});
  return run;
}

class MadeUpProgram : public ::testing::Test {
 protected:
  /// It takes 100 ms as written, and `per_thread` gives each run under that mapping.
  BenchedProgram bench(const std::function<ProgramRun()>& per_thread) {
    const RunProgram run = [&](const Variation& variation, ProgramRunner::Detail detail) {
      order.push_back(variation.title());
      if (variation.title() == "per-thread") return per_thread();
      ProgramRun plain = run_that_takes(100, detail == ProgramRunner::Detail::traced && gap.empty());
      if (!gap.empty()) plain.gaps = {gap};
      return plain;
    };
    return bench_program({.axes = {{"mapping", {"per-thread", "no-callbacks"}}}, .repeats = 3}, run,
                         [](const auto&) {});
  }

  std::vector<std::string> order;
  std::string gap;
};

TEST_F(MadeUpProgram, GetsTheFasterMappingAfterRunsThatTakeTurns) {
  const BenchedProgram benched = bench([] { return run_that_takes(50, false); });
  EXPECT_THAT(
      text_report(benched, "app"),
      ::testing::AllOf(HasSubstr("streamjam: legacy-stream: 1 of 2 kernels started late, in app (a GPU)"),
                       HasSubstr("faster (2.00)"), HasSubstr("skipped: the program queues no callback"),
                       HasSubstr("--default-stream per-thread")));
  EXPECT_THAT(order, ::testing::ElementsAre("as-written", "as-written", "as-written", "per-thread",
                                            "per-thread", "as-written", "as-written", "per-thread"));
}

TEST_F(MadeUpProgram, NeverGetsAMappingThatChangedItsResult) {
  const std::map<std::string, std::function<void(ProgramRun&)>> changes{
      {"it printed 'sum 2' in place of 'sum 1'", [](ProgramRun& run) { run.output = "sum 2\n"; }},
      {"it exited with status 3", [](ProgramRun& run) { run.watched.status = 3 << 8; }},
      {"it hung",
       [](ProgramRun& run) { run.watched.processes.emplace_back().finding.verdict = Verdict::deadlock; }},
      {"it ended without waiting for some of its kernels",
       [](ProgramRun& run) { run.execution.steps.resize(2); }}};
  for (const auto& entry : changes) {
    int runs = 0;
    const BenchedProgram benched = bench([&] {
      ProgramRun run = run_that_takes(50, false);
      if (++runs == 3) entry.second(run);
      return run;
    });
    EXPECT_EQ(benched.rows.at(1).changed, entry.first);
    EXPECT_FALSE(benched.rows.at(1).has_figures());
    EXPECT_EQ(recommended_row(benched), nullptr);
  }
}

TEST_F(MadeUpProgram, IsToldThatAGainIsWithinTheNoise) {
  double time = 60;
  const BenchedProgram benched = bench([&] { return run_that_takes(time += 15, false); });
  EXPECT_EQ(recommended_row(benched), nullptr);
  EXPECT_THAT(advice_for(benched), ::testing::ElementsAre(HasSubstr("within the noise")));
}

TEST_F(MadeUpProgram, GetsAnEstimateOnlyWhereNothingWasMeasured) {
  BenchedProgram benched = bench([] { return run_that_takes(50, false); });
  EXPECT_THAT(advice_for(benched), ::testing::ElementsAre(HasSubstr("measured at 2.00 times")));
  benched.rows.resize(1);
  EXPECT_THAT(advice_for(benched).back(), HasSubstr("An estimate, not measured: about 2.0 times"));
}

TEST_F(MadeUpProgram, IsStillTimedIfCuptiIsTaken) {
  gap = "the GPU's work was not timed: another tool holds CUPTI";
  const BenchedProgram benched = bench([] { return run_that_takes(50, false); });
  EXPECT_FALSE(benched.rows.front().blame);
  EXPECT_THAT(text_report(benched, "app"), ::testing::AllOf(HasSubstr(gap), HasSubstr("Use per-thread")));
}

TEST_F(MadeUpProgram, IsComparedOnlyWithTheSameRowOfTheSameProgram) {
  BenchedProgram benched = bench([] { return run_that_takes(50, false); });
  compare_rows(benched.rows, "app",
               {{"app", {{"mapping", "as-written"}}, 40, 0}, {"other", {{"mapping", "per-thread"}}, 40, 0}});
  const json results = json::parse(json_report(benched, "app", Timelines::left_out))["results"];
  EXPECT_EQ(results[0]["comparison"]["change"], "slower");
  EXPECT_EQ(results[1]["comparison"]["change"], "new");
  EXPECT_EQ(cases_of(benched, "app").front().status, TestCase::Status::failed);
}

class BenchOfAProgram : public Watching {
 protected:
  /// NVIDIA's CUPTI needs the real driver, so the programs get the fake one, which times nothing.
  [[nodiscard]] Exit with_fake_cupti(std::string_view script) const {
    return with_programs(
        text("ln -sf $fake_cupti libcupti.so.12; ln -sf $fake_cupti libcupti.so.13; "
             "export LD_LIBRARY_PATH=$PWD; {}",
             script));
  }
};

TEST_F(BenchOfAProgram, GivesTheReportOfWatchForAHang) {
  const Exit exit = with_programs("timeout 60 streamjam bench --report report -- fake callback");
  EXPECT_EQ(exit.status, 1) << exit.err;
  EXPECT_EQ(exit.out, "");
  EXPECT_THAT(read("report"), ::testing::AllOf(HasSubstr("deadlock: host-callback"),
                                               HasSubstr("fake hung, so there are no figures")));
}

TEST_F(BenchOfAProgram, GivesNoFiguresIfItFails) {
  const Exit exit = with_programs(
      "timeout 60 streamjam bench --format json -- sh -c 'calls launches; echo broken >&2; exit 7'");
  EXPECT_EQ(exit.status, 1) << exit.err;
  const json report = json::parse(exit.out);
  EXPECT_EQ(report["results"], json::array());
  EXPECT_EQ(report["failure"]["message"], "exited with status 7");
  EXPECT_EQ(report["failure"]["standard_error"], "broken\n");
}

TEST_F(BenchOfAProgram, ReadsItsOwnJsonBackAndGivesEachRunTheInputFile) {
  write("input", "words\n");
  const std::string bench = "timeout 60 streamjam bench --repeats 2 --mapping as-written --format json ";
  const std::string command = " -- sh -c 'read word && calls launches' <input";
  ASSERT_EQ(with_fake_cupti(bench + "--report before.json" + command).status, 0);
  const Exit exit = with_fake_cupti(bench + "--compare before.json" + command);
  EXPECT_TRUE(json::parse(exit.out)["results"][0]["comparison"]["ratio"].is_number()) << exit.out;
  EXPECT_EQ(with_fake_cupti(bench + "--compare before.json -- calls launches").status, 2);
}

TEST_F(BenchOfAProgram, EndsAServerAfterItsDuration) {
  const Exit exit = with_fake_cupti(
      "timeout 60 streamjam bench --repeats 2 --mapping as-written --duration 200ms -- sh -c 'calls "
      "launches; sleep 100'");
  EXPECT_EQ(exit.status, 0) << exit.out << exit.err;
  EXPECT_THAT(exit.out, HasSubstr("ended early"));
}

TEST_F(BenchOfAProgram, RefusesWhatIsOnlyForScenariosBeforeItRuns) {
  for (const char* flags :
       {"--threads 4", "--mapping graph", "--pool 0", "--pin", "--repeats 1", "forum-race"}) {
    EXPECT_EQ(shell(text("streamjam bench {} -- touch ran", flags)).status, 2) << flags;
    EXPECT_NE(shell("test -e ran").status, 0) << flags;
  }
  EXPECT_THAT(shell("streamjam bench --repeats 3 -- forum-race").err, HasSubstr("are for a program"));
}

class BenchOnGpu : public Watching, public ::testing::WithParamInterface<LateCase> {
 protected:
  void SetUp() override {
    Watching::SetUp();
    if (find_gpu_in_child(launcher(), 0).status == GpuReport::Status::absent) GTEST_SKIP() << "no GPU";
  }
};
INSTANTIATE_TEST_SUITE_P(cuda, BenchOnGpu, ::testing::ValuesIn(late_cases),
                         [](const auto& test) { return as_test_name(test.param.name); });

TEST_P(BenchOnGpu, NamesTheCauseAndKeepsTheResult) {
  const LateCase& late = GetParam();
  const bool is_variable = late.mapping.starts_with("CUDA_");
  const std::string flags =
      late.mapping.empty() || is_variable ? "--mapping as-written" : "--mapping " + late.mapping;
  const Exit exit =
      with_programs(text("timeout 100 streamjam bench --repeats 2 --format json {} {} -- late {}", flags,
                         is_variable ? "--env " + late.mapping : "", late.name));
  ASSERT_EQ(exit.status, 0) << exit.out << exit.err;
  const json results = json::parse(exit.out)["results"];
  EXPECT_EQ(results[0]["blame"]["lines"][0]["cause"], late.cause);
  EXPECT_EQ(results[0]["blame"]["lines"][0]["line"], line_marked("programs/late.cu", late.name));
  EXPECT_EQ(results.size(), late.mapping.empty() ? 1 : 2);
  EXPECT_EQ(results.back()["passed"], true) << results.back();
}

using RelianceOnGpu = BenchOnGpu;
INSTANTIATE_TEST_SUITE_P(cuda, RelianceOnGpu, ::testing::Values(LateCase{"relies-on-legacy"}));

TEST_P(RelianceOnGpu, KeepsAFasterMappingFromBeingRecommended) {
  const Exit exit = with_programs("timeout 100 streamjam bench --repeats 2 --mapping per-thread -- late " +
                                  GetParam().name);
  EXPECT_THAT(exit.out, ::testing::AllOf(HasSubstr("in place of 'sum 820'"),
                                         HasSubstr("warning: only the legacy stream"),
                                         ::testing::Not(HasSubstr("Use per-thread"))));
}

}  // namespace
}  // namespace streamjam::testing
