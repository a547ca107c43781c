#include "host/analysis/blame/reliance.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "common/driver/rules.hpp"

namespace streamjam::blame {
namespace {

/// Whether the step waits for the work that its thread has queued so far, or lets another stream do so.
bool awaits_own_work(const Execution::Step& step) {
  return !step.wait && (is_sync(step.call) || step.call == Call::query || step.is_blocking_copy() ||
                        step.queued == WorkKind::record || step.queued == WorkKind::callback);
}

class RelianceFinder {
 public:
  explicit RelianceFinder(const Execution& execution)
      : execution_(execution),
        last_wait_(execution.threads.size()),
        of_thread_(execution.threads.size()),
        abandoned_(execution.streams.size()) {
    for (const auto& step : execution.steps) {
      if (awaits_own_work(step)) last_wait_[step.thread] = step.begin;
    }
  }

  std::vector<Reliance> run() && {
    auto work = execution_.work.begin();
    for (Index index = 0; index < execution_.steps.size(); ++index) {
      const auto& step = execution_.steps[index];
      if (step.queued == WorkKind::wait_event) of_thread_[step.thread] = {};
      const bool has_work = work != execution_.work.end() && work->step == index;
      if (step.stream != no_index && (has_work || step.call == Call::stream_sync)) check(step);
      for (; work != execution_.work.end() && work->step == index; ++work) note(*work);
    }
    return std::move(found_);
  }

 private:
  /// A thread's latest work in each kind of stream.
  struct Latest {
    const Execution::Work* legacy = nullptr;
    const Execution::Work* blocking = nullptr;
  };

  void note(const Execution::Work& work) {
    const auto& step = execution_.step_of(work);
    const StreamKind kind = execution_.streams[step.stream].kind;
    if (kind == StreamKind::legacy) of_thread_[step.thread].legacy = &work;
    if (kind == StreamKind::blocking) of_thread_[step.thread].blocking = &work;
    if (last_wait_[step.thread] < step.begin) abandoned_[step.stream] = &work;
  }

  void check(const Execution::Step& step) {
    using enum Reliance::Kind;
    const StreamKind kind = execution_.streams[step.stream].kind;
    if (kind == StreamKind::legacy) add(legacy_order, of_thread_[step.thread].blocking, step);
    if (kind == StreamKind::blocking && step.queued) add(legacy_order, of_thread_[step.thread].legacy, step);
    const auto* left = abandoned_[step.stream];
    // Threads that all launch and leave the waiting to a device sync do not depend on each other.
    if (left != nullptr && execution_.step_of(*left).thread != step.thread &&
        last_wait_[step.thread] >= step.begin)
      add(kind == StreamKind::legacy ? legacy_hand_over : stream_hand_over, left, step);
  }

  void add(Reliance::Kind kind, const Execution::Work* earlier, const Execution::Step& later) {
    constexpr std::ptrdiff_t most_of_a_kind = 3;
    if (earlier == nullptr || earlier->end <= later.begin) return;
    const Index site = execution_.step_of(*earlier).site;
    if (site == no_index || later.site == no_index ||
        std::ranges::count(found_, kind, &Reliance::kind) >= most_of_a_kind)
      return;
    const auto& first = execution_.sites[site];
    const auto& second = execution_.sites[later.site];
    if (lines_.insert({first.file, first.line, second.file, second.line}).second)
      found_.push_back({kind, first, second});
  }

  const Execution& execution_;
  std::vector<Stamp> last_wait_;
  std::vector<Latest> of_thread_;
  /// By stream: the latest work that its own thread never waits for.
  std::vector<const Execution::Work*> abandoned_;
  std::set<std::tuple<std::string_view, int, std::string_view, int>> lines_;
  std::vector<Reliance> found_;
};

}  // namespace

std::vector<Reliance> find_reliances(const Execution& execution) {
  return RelianceFinder(execution).run();
}

}  // namespace streamjam::blame
