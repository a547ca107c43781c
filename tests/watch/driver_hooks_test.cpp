// What the injected library writes of a program's calls of the stand-in for the driver. No watcher takes
// part.

#include "tests/watch/left_traces.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

class DriverHooks : public Watching {
 protected:
  static constexpr std::string_view preloaded = "LD_PRELOAD=$library";

  /// Returns what the command printed. It must succeed.
  std::string follow(std::string_view command, std::string_view variables = preloaded) {
    const TraceSocket socket;
    const Exit exit =
        with_programs(text("library=$(dirname $(command -v streamjam))/libstreamjam-watch.so; "
                           "neighbour=${{fake_cupti%/*}}/libneighbour.so; "
                           "timeout 60 env {}={} CUDA_INJECTION64_PATH=$library {} {}",
                           watched::link_variable, socket.name, variables, command));
    EXPECT_EQ(exit.status, 0) << exit.err;
    traces = socket.collect();
    return exit.out;
  }

  [[nodiscard]] const watched::GpuTrace& gpu() const {
    if (!traces.at(0).gpu) throw std::runtime_error("the program was not seen to start CUDA");
    return *traces[0].gpu;
  }

  /// Each entry as its function, its Call, and its kernel or the kind of its stream.
  template <typename Ring>
  [[nodiscard]] std::vector<std::string> entries_of(const Ring& ring) const {
    std::vector<std::string> lines;
    for (std::uint64_t number = 0; number < ring.count; ++number) {
      const watched::Entry& entry = ring.at(number);
      std::string line = text("{} {}", traces[0].function_at(entry.site), name_of(entry.call));
      if (entry.kernel != watched::no_id) {
        line += " " + traces[0].text(gpu().kernels.records.at(entry.kernel).name);
      } else if (entry.stream != watched::no_id) {
        line += text(" {}", name_of(gpu().streams.records.at(entry.stream).facts.kind));
      }
      lines.push_back(line);
    }
    return lines;
  }

  /// By the order in which the program made them, from 1.
  [[nodiscard]] const watched::StreamRecord& stream(std::uint32_t number) const {
    for (watched::Id id = 0; id < gpu().streams.size(); ++id) {
      if (gpu().streams.records.at(id).facts.number == number) return gpu().streams.records.at(id);
    }
    throw std::runtime_error("there is no such stream");
  }

  /// Those that the driver's calls caused.
  [[nodiscard]] std::vector<std::string> incidents(std::size_t process = 0) const {
    const LeftTrace& left = traces.at(process);
    std::vector<std::string> lines;
    for (watched::Id id = 0; id < left.trace->incidents.size(); ++id) {
      const watched::Incident& incident = left.trace->incidents.records.at(id);
      if (!left.function_at(incident.site).starts_with("cu")) continue;
      lines.push_back(text("{} {} {} ({})", name_of(incident.kind), left.function_at(incident.site),
                           left.text(incident.error), left.function_at(incident.other_site)));
    }
    return lines;
  }

  /// The entry of the host function that a thread is running, as the stream has it.
  [[nodiscard]] watched::Entry running_in(const watched::StreamRecord& record) const {
    const auto& threads = traces[0].trace->threads;
    const auto runs_it = [&](const watched::ThreadRecord& thread) {
      return thread.is_helper && thread.callback != 0 && thread.callback == record.facts.callback_started;
    };
    EXPECT_EQ(std::count_if(threads.records.begin(), threads.records.begin() + threads.size(), runs_it), 1);
    EXPECT_LT(record.facts.callback_finished, record.facts.callback_started);
    EXPECT_EQ(
        std::ranges::count(record.work.entries, record.facts.callback_started, &watched::Entry::entered), 1);
    const auto* found =
        std::ranges::find(record.work.entries, record.facts.callback_started, &watched::Entry::entered);
    return found != record.work.entries.end() ? *found : watched::Entry();
  }

  void expect_the_launches() const {
    EXPECT_THAT(entries_of(stream(1).work),
                ::testing::ElementsAre("cuLaunchKernel function-load first", "cuLaunchKernel launch first"));
    const Shape shape = stream(1).work.at(1).shape;
    EXPECT_EQ(std::tuple(shape.grid, shape.block, shape.shared), std::tuple(6U, 32U, 64U));
    EXPECT_THAT(incidents(),
                ::testing::ElementsAre("failed-launch cuLaunchKernel CUDA_ERROR_INVALID_VALUE ()"));
    EXPECT_STREQ(traces[0].trace->problem.data(), "");
  }

  std::vector<LeftTrace> traces;
};

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(DriverHooks, FollowALinkedDriverWithoutCupti) {
  EXPECT_EQ(follow("calls launches"), "0");
  expect_the_launches();
  // The prober made a last round as the program exited.
  EXPECT_NE(traces[0].trace->exited, 0U);
  EXPECT_GT(stream(1).facts.finished_until, stream(1).work.at(1).returned);
}

TEST_F(DriverHooks, FindEachFormOfAnEntryPointAndDecodeNoOther) {
  follow("loader entry-points $fake_cupti");
  EXPECT_THAT(
      entries_of(gpu().calls[0]),
      ElementsAre("cuStreamSynchronize stream-sync legacy", "cuStreamSynchronize stream-sync per-thread",
                  "cuCtxSynchronize device-sync", "cuStreamSynchronize allocate"));
}

TEST_F(DriverHooks, FollowADriverThatOnlyAPluginLinks) {
  EXPECT_EQ(follow("loader plugin $neighbour"), "0\n");
  EXPECT_THAT(entries_of(gpu().calls[0]), ElementsAre("cuStreamSynchronize stream-sync legacy"));
}

TEST_F(DriverHooks, LeaveEveryLookupAndItsErrorAsTheyWere) {
  const std::string alone = follow("loader lookups $neighbour", "");
  EXPECT_THAT(alone, ::testing::StartsWith("cuInit 01\n"));
  EXPECT_THAT(alone, ::testing::EndsWith("call_driver 01\ncall_driver 10\n10 7\n"));
  EXPECT_EQ(follow("loader lookups $neighbour"), alone);
}

TEST_F(DriverHooks, ShowAnUnknownFunctionAndPassOnAllItsArguments) {
  EXPECT_EQ(follow("calls future"), "255.75");
  EXPECT_THAT(entries_of(gpu().calls[0]), ElementsAre("cuFutureFunction allocate"));
  EXPECT_EQ(gpu().calls[0].at(0).returned, never);
}

TEST_F(DriverHooks, TakeALoadBehindPendingWorkForPartOfTheFirstLaunch) {
  follow("calls loads");
  EXPECT_THAT(entries_of(stream(1).work),
              ElementsAre("cuLaunchKernel stack-growth early", "cuLaunchKernel function-load late"));
}

TEST_F(DriverHooks, NoteACallThatIsRefusedInAHostFunction) {
  follow("calls call-in-callback");
  EXPECT_THAT(
      incidents(),
      ElementsAre("call-in-callback cuStreamSynchronize CUDA_ERROR_NOT_PERMITTED (cuLaunchHostFunc)"));
}

TEST_F(DriverHooks, FollowHostNodesThroughUpdatesAndPastTheGraphsEnd) {
  EXPECT_EQ(follow("calls graph"), "abacd.");
  EXPECT_EQ(stream(1).facts.callback_finished, stream(1).facts.callback_started);
  const watched::Entry running = running_in(stream(2));
  EXPECT_EQ(running.kind, WorkKind::callback);
  EXPECT_LT(running.object, gpu().host_functions.size());
  EXPECT_THAT(entries_of(stream(2).work), ElementsAre("cuGraphLaunch host-function non-blocking",
                                                      "cuGraphLaunch host-function non-blocking",
                                                      "cuGraphLaunch graph-launch non-blocking"));
  EXPECT_LT(running.returned, stream(2).work.at(2).returned);
}

TEST_F(DriverHooks, BlameOnlyAnotherThreadForASpoiledCapture) {
  follow("calls spoil-capture");
  EXPECT_THAT(
      incidents(),
      ElementsAre("spoiled-capture cuMemFree CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED (cuStreamBeginCapture)"));
  follow("calls spoil-own-capture");
  EXPECT_THAT(incidents(), IsEmpty());
}

TEST_F(DriverHooks, NoteCudaAfterAForkUnlessTheChildOnlyTidiesUp) {
  follow("calls forks");
  EXPECT_THAT(incidents(1), IsEmpty());
  EXPECT_THAT(incidents(2), ElementsAre("cuda-after-fork cuStreamSynchronize CUDA_ERROR_NOT_INITIALIZED ()"));
  EXPECT_THAT(incidents(3), ElementsAre("cuda-after-fork cuCtxGetCurrent CUDA_ERROR_NOT_INITIALIZED ()"));
  EXPECT_FALSE(traces.at(2).gpu);
}

TEST_F(DriverHooks, KeepNoProcessAlive) {
  follow("calls end-main-thread");
  EXPECT_NE(gpu().asked, 0U);
}

#ifdef STREAMJAM_CUPTI_FILE
TEST_F(DriverHooks, GiveWayToCuptiIfItIsNamed) {
  for (const std::string_view preload : {preloaded, std::string_view()}) {
    EXPECT_EQ(follow("calls launches", text("{} {}=$fake_cupti", preload, watched::cupti_variable)), "1");
    expect_the_launches();
  }
}

TEST_F(DriverHooks, FallBackOnCuptiWhereTheyAreBypassed) {
  // The library takes a CUPTI that has been loaded already, and knows it by this name.
  ASSERT_EQ(with_programs("ln -s $fake_cupti " STREAMJAM_CUPTI_FILE).status, 0);
  follow("loader deep-plugin $neighbour", "LD_PRELOAD=$library LD_LIBRARY_PATH=.");
  EXPECT_THAT(entries_of(gpu().calls[0]), ElementsAre("cuStreamSynchronize stream-sync legacy"));
}

TEST_F(DriverHooks, SayThatCuptiRefusedACallback) {
  follow("calls refused-cupti", text("{}=$fake_cupti", watched::cupti_variable));
  EXPECT_THAT(traces.at(0).trace->problem.data(),
              HasSubstr("CUPTI refused to report calls of cuStreamCreate"));
}
#endif

}  // namespace
}  // namespace streamjam::testing
