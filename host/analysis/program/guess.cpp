#include "host/analysis/program/guess.hpp"

#include <algorithm>

#include "common/driver/sm_pool.hpp"
#include "host/analysis/diagnose/chains.hpp"
#include "host/analysis/diagnose/describe.hpp"

namespace streamjam::watched {
namespace {

using Progress = Snapshot::Progress;
using Work = Snapshot::Work;

bool may_never_end(const Work& work) {
  return work.traits.kind == WorkKind::kernel || work.traits.kind == WorkKind::wait_value;
}

/// In one of these streams, something that was queued before `until` has not ended.
struct UnfinishedWork {
  std::vector<Index> streams;
  Ticket until = never;
};

class Guesser {
 public:
  Guesser(const ContextSnapshot& context, Guess guess)
      : context_(context), guess_(guess), snapshot_(context.snapshot) {}

  Snapshot guess() && {
    for (Index index = 0; index < snapshot_.work.size(); ++index) {
      Work& work = snapshot_.work[index];
      if (may_never_end(work) && (work.returned == never || !is_presumed_over(*context_.entries[index])))
        work.progress = Progress::not_started;
    }
    // One stream's kernel may explain the others, but each round costs a diagnosis.
    constexpr int most_single_rounds = 8;
    const auto all_unfinished = list_unfinished();
    for (int round = 0; settle(all_unfinished, round >= most_single_rounds);) ++round;
    if (context_.observation.running) {
      start_seen_kernels();
    } else {
      start_free_kernels();
    }
    return std::move(snapshot_);
  }

 private:
  [[nodiscard]] bool is_presumed_over(const Entry& entry) const {
    if (context_.observation.running && entry.kind == WorkKind::kernel)
      return context_.observation.running_of(entry) == nullptr;
    if (guess_ != Guess::habitual || entry.kind == WorkKind::wait_value) return guess_ == Guess::cautious;
    const auto kernel = context_.observation.kernels.find(entry.kernel);
    return kernel == context_.observation.kernels.end() || kernel->second.has_ended_before;
  }

  [[nodiscard]] UnfinishedWork unfinished_in(Index stream, StreamKind kind, Ticket until) const {
    UnfinishedWork unfinished{.until = until};
    for (Index other = 1; other < snapshot_.streams.size(); ++other) {
      if (other == stream || Rules::sync_covers(kind, snapshot_.streams[other].traits.kind))
        unfinished.streams.push_back(other);
    }
    return unfinished;
  }

  [[nodiscard]] std::vector<UnfinishedWork> list_unfinished() const {
    std::vector<UnfinishedWork> all_unfinished;
    for (const Snapshot::Actor& actor : snapshot_.actors) {
      if (actor.activity != Snapshot::Activity::cuda_call) continue;
      if (actor.call == Call::stream_sync)
        all_unfinished.push_back(
            unfinished_in(actor.stream, snapshot_.streams[actor.stream].traits.kind, actor.entered));
      const auto record = std::ranges::find(snapshot_.work, actor.record, &Work::returned);
      if (actor.call == Call::event_sync && record != snapshot_.work.end())
        all_unfinished.push_back(
            unfinished_in(record->stream, snapshot_.streams[record->stream].traits.kind, actor.record + 1));
    }
    const Observation& observation = context_.observation;
    for (Id stream = 0; stream < observation.streams.size(); ++stream) {
      const StreamFacts& facts = observation.streams[stream].facts;
      if (facts.busy_at < std::max(observation.asked, facts.finished_until)) continue;
      const auto place =
          static_cast<Index>(std::ranges::find(context_.streams, stream) - context_.streams.begin());
      const StreamKind kind = facts.domain == context_.domain() ? facts.kind : StreamKind::non_blocking;
      all_unfinished.push_back(unfinished_in(place, kind, facts.busy_at));
    }
    return all_unfinished;
  }

  /// The last work in each of its streams that could be the reason, or nothing if there is a reason already.
  [[nodiscard]] std::vector<Index> suspects_of(const UnfinishedWork& unfinished, const Waits& waits) const {
    std::vector<Index> suspects;
    for (const Index stream : unfinished.streams) {
      Index last = no_index;
      for (const Index lane : waits.lanes_in[stream]) {
        Index index = waits.last_before(waits.lanes[lane], unfinished.until);
        if (index == no_index) continue;
        if (!waits.is_settled[index]) return {};
        while (index > waits.lanes[lane].first && !may_never_end(snapshot_.work[index])) --index;
        if (may_never_end(snapshot_.work[index]) && (last == no_index || entered(index) > entered(last)))
          last = index;
      }
      if (last != no_index) suspects.push_back(last);
    }
    return suspects;
  }

  [[nodiscard]] Ticket entered(Index work) const { return snapshot_.work[work].entered; }

  /// Marks the surest and oldest suspect as still running. With `all_at_once`, marks one for each entry of
  /// `all_unfinished`. Returns whether it marked any.
  bool settle(const std::vector<UnfinishedWork>& all_unfinished, bool all_at_once) {
    std::vector<std::tuple<bool, Ticket, Index>> choices;
    {
      const Waits waits(snapshot_, context_.rules);
      for (const UnfinishedWork& unfinished : all_unfinished) {
        const auto suspects = suspects_of(unfinished, waits);
        if (suspects.empty() || (suspects.size() > 1 && guess_ == Guess::cautious)) continue;
        const Index oldest = std::ranges::min(suspects, {}, [&](Index work) { return entered(work); });
        choices.emplace_back(suspects.size() > 1, entered(oldest), oldest);
      }
    }
    std::ranges::sort(choices);
    if (!all_at_once && !choices.empty()) choices.resize(1);
    for (const auto& choice : choices) snapshot_.work[std::get<2>(choice)].progress = Progress::not_started;
    return !choices.empty();
  }

  void start_seen_kernels() {
    for (Index index = 0; index < snapshot_.work.size(); ++index) {
      if (context_.observation.running_of(*context_.entries[index]) != nullptr)
        snapshot_.work[index].progress = Progress::started;
    }
  }

  /// In the order of their launches, as far as the GPU has room.
  void start_free_kernels() {
    const Rules& rules = context_.rules;
    std::vector<Index> free;
    {
      const Waits waits(snapshot_, rules);
      for (Index index = 0; index < snapshot_.work.size(); ++index) {
        const Work& work = snapshot_.work[index];
        if (work.traits.kind == WorkKind::kernel && work.progress == Progress::not_started &&
            !waits.is_held[index])
          free.push_back(index);
      }
    }
    std::ranges::sort(free, {}, [&](Index work) { return entered(work); });
    SmPool sms(rules.profile());
    Index running = 0;
    for (const Index index : free) {
      Work& work = snapshot_.work[index];
      const SmRange range = snapshot_.streams[work.stream].traits.sms;
      const bool is_queued = work.returned != never || (running == 0 && rules.blocks_after_launch(work.call));
      if (!is_queued || running == rules.profile().resident_kernels ||
          !sms.has_room(work.traits.shape, range))
        continue;
      sms.place(work.traits.shape, work.traits.shape.grid, range);
      work.progress = Progress::started;
      ++running;
    }
  }

  const ContextSnapshot& context_;
  Guess guess_;
  Snapshot snapshot_;
};

/// The less the better.
auto assumptions_of(const Snapshot& snapshot, const Rules& rules) {
  const Chains chains(snapshot, rules);
  Index unexplained = 0;
  for (Index actor = 0; actor < snapshot.actors.size(); ++actor)
    unexplained += snapshot.actors[actor].is_waiting() && chains.from(Points::goes_on(actor)).empty() ? 1 : 0;
  const auto chain = chains.most_telling();
  return std::tuple{unexplained, chains.culprits(),
                    chain.empty() || causes_on(chain, chains.waits()).empty()};
}

}  // namespace

Snapshot guess_progress(const ContextSnapshot& context, Guess guess) {
  return Guesser(context, guess).guess();
}

Snapshot likeliest_progress(const ContextSnapshot& context) {
  Snapshot habitual = guess_progress(context, Guess::habitual);
  Snapshot oldest = guess_progress(context, Guess::oldest);
  return assumptions_of(oldest, context.rules) < assumptions_of(habitual, context.rules)
             ? std::move(oldest)
             : std::move(habitual);
}

}  // namespace streamjam::watched
