// How a mapping is written, and what the injected library makes of a program's calls under one.

#include "common/watch/remapping.hpp"

#include "tests/watch/left_traces.hpp"
#include "tests/watch/watching.hpp"

namespace streamjam::testing {
namespace {

TEST(RemappingNames, AreReadAsTheyAreWritten) {
  for (const char* words : {"as-written", "per-thread", "own-stream", "pool=1", "pool=512", "no-callbacks"})
    EXPECT_EQ(to_string(watched::parse_remapping(words).value_or(watched::Remapping{.pool = 0})), words);
  for (const char* words : {"", "pool", "pool=", "pool=0", "pool=513", "pool=4x", "shared=2", "legacy"})
    EXPECT_FALSE(watched::parse_remapping(words)) << words;
}

class Remapped : public Watching {
 protected:
  /// Each stream that got work, as its kind, its number and how much work it got.
  std::vector<std::string> streams_used(std::string_view mapping, std::string_view command) {
    const TraceSocket socket;
    const Exit exit = with_programs(text(
        "timeout 60 env {}={} {}={} LD_PRELOAD=$(dirname $(command -v streamjam))/libstreamjam-watch.so {}",
        watched::link_variable, socket.name, watched::remapping_variable, mapping, command));
    EXPECT_EQ(exit.status, 0) << exit.err;
    const auto gpu = socket.collect().at(0).gpu;
    std::vector<std::string> lines;
    for (watched::Id id = 0; id < gpu->streams.size(); ++id) {
      const watched::StreamRecord& stream = gpu->streams.records.at(id);
      if (stream.work.count > 0)
        lines.push_back(
            text("{} #{}: {}", name_of(stream.facts.kind), stream.facts.number, stream.work.count));
    }
    return lines;
  }
};

TEST_F(Remapped, CreatedStreamsBecomeNonBlocking) {
  EXPECT_THAT(streams_used("as-written", "calls launches"), ::testing::ElementsAre("blocking #1: 2"));
  EXPECT_THAT(streams_used("non-blocking", "calls launches"), ::testing::ElementsAre("non-blocking #1: 2"));
}

TEST_F(Remapped, OnlyStreamZeroBecomesPerThread) {
  EXPECT_THAT(streams_used("per-thread", "calls launches"), ::testing::ElementsAre("blocking #1: 2"));
  EXPECT_THAT(streams_used("per-thread", "fake churn"),
              ::testing::AllOf(::testing::Not(::testing::IsEmpty()),
                               ::testing::Each(::testing::StartsWith("per-thread"))));
}

TEST_F(Remapped, WorkMovesToASharedStreamThatTheTraceKnows) {
  EXPECT_THAT(streams_used("shared", "calls launches"), ::testing::ElementsAre("blocking #2: 2"));
}

TEST_F(Remapped, AThreadKeepsAStreamThatNoOtherUses) {
  EXPECT_THAT(streams_used("own-stream", "calls launches"), ::testing::ElementsAre("blocking #1: 2"));
}

}  // namespace
}  // namespace streamjam::testing
