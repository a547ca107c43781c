#include "host/steer/aims.hpp"

#include "common/driver/rules.hpp"
#include "host/steer/meetings.hpp"

namespace streamjam::steer {
namespace {

using namespace std::chrono_literals;
using namespace watched;

constexpr Duration plain_hold = 100ms;
/// That of a pause at a step which is a library's own, or which seldom matters.
constexpr int minor_rank = 3;
/// Of each kind of near miss, no more pairs of places than this are weighed.
constexpr std::size_t most_pairs = 2000;

/// A count of locks is asked for only where one line may take several. A fix often releases the lock first,
/// and a replay should still reach its order then.
std::uint32_t least_locks_for(const Prediction::Part& part) {
  const bool is_on_one_line =
      part.first_at.line == part.then_at.line && part.first_at.file == part.then_at.file;
  return part.hooked == "take_gil" || (is_on_one_line && part.first_at.call == part.then_at.call) ? part.locks
                                                                                                  : 0;
}

class Aimer {
 public:
  Aimer(const Course& course, const Profile& profile)
      : course_(course), rules_(profile, course.environment), meetings_(course) {
    for (Index place = 0; place < course.places.size(); ++place) {
      for (const Event& event : course.places[place].events) steps_.push_back({place, &event});
    }
    std::ranges::stable_sort(steps_, {}, [](const Step& step) { return step.event->began; });
    std::map<Id, Index> latest;
    for (const auto [place, event] : steps_) {
      const auto [last, is_first] = latest.try_emplace(event->thread, place);
      if (!is_first) previous_.try_emplace(place, std::exchange(last->second, place));
      if (event->kind == EventKind::new_thread) latest[static_cast<Id>(event->object)] = place;
    }
  }

  std::vector<Aim> aim() && {
    for (const Prediction& prediction : course_.predictions) aim_at_cycle(prediction);
    aim_at_wake_ups();
    aim_between_launches();
    aim_at_shared_locks();
    std::ranges::stable_sort(near_misses_, {}, &NearMiss::rank);
    for (NearMiss& miss : near_misses_) add_with_second_attempts(Reason::near_miss, std::move(miss.aim));
    aim_at_each_place();
    return std::move(aims_);
  }

 private:
  struct Step {
    Index place;
    const Event* event;
  };
  struct NearMiss {
    /// Whether it lies in a library, how seldom its kind hangs, and how far apart the threads were.
    std::tuple<bool, int, Duration> rank;
    Aim aim;
  };

  [[nodiscard]] const Event& first_at(Index place) const { return course_.places[place].events.front(); }
  [[nodiscard]] bool is_users(Index place) const { return course_.places[place].point.place.is_users(); }
  [[nodiscard]] bool is_new(Index place) const { return course_.places[place].is_new; }

  /// Holds that wait for each other may keep each other from their places, and a count of arrivals may differ
  /// from run to run. So each hold is also tried alone, from the first arrival and for longer.
  void add_with_second_attempts(Reason reason, Aim aim) {
    aim.reason = reason;
    for (Hold hold : aim.holds) {
      if (!hold.until || (reason != Reason::predicted_cycle && hold.skips == 0)) continue;
      hold.skips = 0;
      hold.bound = std::min(4 * hold.bound, Hold::longest);
      aims_.push_back({Reason::second_attempt, {hold}, aim.is_new});
    }
    aims_.push_back(std::move(aim));
  }

  /// Each thread waits just before its step until the next one is at its own.
  void aim_at_cycle(const Prediction& prediction) {
    std::vector<Index> places;
    for (const auto& part : prediction.parts) {
      const auto place = std::ranges::find(course_.places, Hold::Point{place_of(part.hooked, part.then_at)},
                                           &Course::Visits::point);
      if (place == course_.places.end()) return;
      places.push_back(place - course_.places.begin());
    }
    Aim aim{.is_new = std::ranges::any_of(places, [&](Index place) { return is_new(place); })};
    for (Index index = 0; index < places.size(); ++index) {
      const Index next_part = (index + 1) % places.size();
      const Index next = places[next_part];
      // A call that is to block on the driver's lock must come after the call that takes it.
      const bool lingers =
          first_at(places[index]).kind == EventKind::call && first_at(next).kind == EventKind::call;
      auto meeting = meetings_.between(places[index], next, lingers);
      if (!meeting || !meeting->hold.until) continue;
      meeting->hold.at.least_locks = least_locks_for(prediction.parts[index]);
      meeting->hold.until->least_locks = least_locks_for(prediction.parts[next_part]);
      if (std::ranges::count(aim.holds, meeting->hold) == 0) aim.holds.push_back(meeting->hold);
    }
    if (!aim.holds.empty()) add_with_second_attempts(Reason::predicted_cycle, std::move(aim));
  }

  /// Makes the step at `second` come after the one at `first`. With `is_mutual`, it comes right after it.
  void add_near_miss(int rank, Index first, Index second, bool is_mutual = false) {
    const auto meeting = meetings_.between(second, first, true);
    if (!meeting) return;
    Aim aim{.holds = {meeting->hold}, .is_new = is_new(first) || is_new(second)};
    if (const auto other = is_mutual ? meetings_.between(first, second, false) : std::nullopt)
      aim.holds.push_back(other->hold);
    near_misses_.push_back({{!is_users(first) || !is_users(second), rank, meeting->gap}, std::move(aim)});
  }

  /// A signal is lost if it comes after the waiter has decided to wait, and before it does.
  void aim_at_wake_ups() {
    std::map<std::uint64_t, std::set<Index>> waits;
    std::map<std::uint64_t, std::set<Index>> wakes;
    for (const auto [place, event] : steps_) {
      if (event->wait != WaitKind::condition) continue;
      (event->kind == EventKind::wake ? wakes : waits)[event->object].insert(place);
    }
    std::set<std::pair<Index, Index>> pairs;
    std::set<Index> unheard;
    for (const auto& [object, places] : wakes) {
      const auto of_object = waits.find(object);
      if (of_object == waits.end()) {
        unheard.insert(places.begin(), places.end());
        continue;
      }
      for (const Index wake : places) {
        if (pairs.size() >= most_pairs) break;
        for (const Index wait : of_object->second) pairs.insert({wake, wait});
      }
    }
    for (const auto& [wake, wait] : pairs) {
      if (first_at(wait).has_deadline) continue;
      // A signaller that takes the waiter's mutex cannot get past a waiter that holds it.
      if (!comes_with_lock(wake, first_at(wait).partner)) add_near_miss(0, wake, wait);
      if (const auto lock = previous_.find(wait); lock != previous_.end())
        add_near_miss(2, wake, lock->second);
    }
    for (const Index wake : unheard) aim_before(wake);
  }

  [[nodiscard]] bool comes_with_lock(Index wake, std::uint64_t mutex) const {
    const auto before = previous_.find(wake);
    return before != previous_.end() && first_at(before->second).object == mutex;
  }

  /// Nobody waited for this signal. If the signaller is late, a wait may show.
  void aim_before(Index wake) {
    Index place = wake;
    const auto is_part_of_signal = [&] { return place == wake || first_at(place).kind == EventKind::unlock; };
    for (int back = 0; back < 2 && is_part_of_signal() && previous_.contains(place); ++back)
      place = previous_.at(place);
    const Hold hold{.at = course_.places[place].point,
                    .bound = plain_hold,
                    .holds_what_starts = first_at(place).kind == EventKind::new_thread};
    near_misses_.push_back({{!is_users(wake), 3, Duration()}, {.holds = {hold}, .is_new = is_new(wake)}});
  }

  /// How likely a call is to stop later launches until earlier kernels have ended. The lowest is the
  /// likeliest.
  [[nodiscard]] std::optional<int> rank_as_barrier(const Entry& call) const {
    const auto& streams = course_.dependencies.streams;
    if (rules_.of(call.call).device_wait != DeviceWait::none) return is_first_use(call.call) ? 4 : 1;
    const bool is_legacy = call.stream < streams.size() && streams[call.stream] == StreamKind::legacy;
    return is_legacy && queues_work(call.call) ? std::optional(2) : std::nullopt;
  }

  /// The first of two launches in different streams may wait for the second. Another thread's free between
  /// them would then hang.
  void aim_between_launches() {
    std::map<Id, Id> last_stream;
    std::set<Index> seconds;
    std::map<Index, int> barriers;
    for (const auto [place, event] : steps_) {
      if (event->kind != EventKind::call) continue;
      const Entry& call = event->call;
      if (const auto rank = rank_as_barrier(call)) barriers.try_emplace(place, *rank);
      if (is_sync(call.call)) last_stream.erase(event->thread);
      if (!call.is_work) continue;
      const auto last = last_stream.find(event->thread);
      if (last != last_stream.end() && last->second != call.stream) seconds.insert(place);
      const bool may_wait = call.kind == WorkKind::kernel || call.kind == WorkKind::wait_value;
      if (may_wait) last_stream[event->thread] = call.stream;
    }
    std::size_t pairs = 0;
    for (const auto& [barrier, rank] : barriers) {
      for (const Index second : seconds) {
        if (++pairs < most_pairs) add_near_miss(rank, barrier, second, true);
      }
    }
  }

  /// Two threads took one lock, one soon after the other. The aim is the other order.
  void aim_at_shared_locks() {
    std::map<std::uint64_t, Step> latest;
    std::set<std::pair<Index, Index>> pairs;
    for (const Step step : steps_) {
      if (step.event->kind != EventKind::lock || step.event->wait == WaitKind::gil || !is_users(step.place))
        continue;
      const Step before = std::exchange(latest.try_emplace(step.event->object, step).first->second, step);
      if (before.event->thread != step.event->thread && before.place != step.place &&
          pairs.size() < most_pairs)
        pairs.insert({before.place, step.place});
    }
    for (const auto& [earlier, later] : pairs) add_near_miss(5, later, earlier);
  }

  /// How much a pause at this step could change. The lowest is the most.
  [[nodiscard]] int rank_as_pause(Index place, bool holds_what_starts, Stamp threads_began) const {
    const Event& first = first_at(place);
    const bool is_minor = first.kind == EventKind::call && !first.call.is_work && !is_sync(first.call.call) &&
                          !first.call.is_poll && !rank_as_barrier(first.call);
    if (!is_users(place) || is_minor) return minor_rank;
    if (holds_what_starts) return first.kind == EventKind::new_thread ? 0 : 1;
    return course_.places[place].events.back().began > threads_began ? 0 : 2;
  }

  /// While a process has one thread and no work on the GPU, a hold changes nothing.
  void aim_at_each_place() {
    const auto time_of_first = [&](auto is_wanted) {
      const auto first = std::ranges::find_if(steps_, is_wanted, &Step::event);
      return first != steps_.end() ? first->event->began : never;
    };
    const Stamp threads_began =
        time_of_first([](const Event* event) { return event->kind == EventKind::new_thread; });
    const Stamp start =
        std::min(threads_began, time_of_first([](const Event* event) { return event->call.is_work; }));
    std::multimap<int, Aim> ranked;
    for (Index place = 0; place < course_.places.size(); ++place) {
      const Course::Visits& visits = course_.places[place];
      const Event& last = visits.events.back();
      const auto add = [&](bool holds_what_starts) {
        const Hold hold{.at = visits.point,
                        .skips = visits.arrivals_before(start),
                        .bound = plain_hold,
                        .holds_what_starts = holds_what_starts};
        ranked.insert({rank_as_pause(place, holds_what_starts, threads_began),
                       {Reason::other_site, {hold}, visits.is_new}});
      };
      if (last.began > start) add(false);
      if (last.kind == EventKind::new_thread || (last.call.is_work && last.call.kind != WorkKind::record))
        add(true);
    }
    for (auto& [rank, aim] : ranked) {
      if (rank == minor_rank) aim.reason = Reason::library_site;
      aims_.push_back(std::move(aim));
    }
  }

  const Course& course_;
  Rules rules_;
  Meetings meetings_;
  /// In the order in which they began.
  std::vector<Step> steps_;
  /// By place: where its thread was just before it first came there. A new thread comes from its making.
  std::map<Index, Index> previous_;
  std::vector<NearMiss> near_misses_;
  std::vector<Aim> aims_;
};

}  // namespace

std::vector<Aim> aims_from(const Course& course, const Profile& profile) {
  return Aimer(course, profile).aim();
}

}  // namespace streamjam::steer
