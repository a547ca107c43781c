#include "host/steer/planner.hpp"

#include "common/text/format.hpp"
#include "common/watch/steering.hpp"

namespace streamjam::steer {
namespace {

constexpr std::size_t most_holds = watched::Steering::most_holds;

/// In percent of the tries. What one reason does not use goes to the later ones.
constexpr std::array<std::pair<Reason, std::uint64_t>, 5> shares{{{Reason::predicted_cycle, 25},
                                                                  {Reason::near_miss, 40},
                                                                  {Reason::second_attempt, 15},
                                                                  {Reason::other_site, 100},
                                                                  {Reason::library_site, 100}}};

/// Two aims are the same if they differ only in their counts and times.
std::string key_of(const Aim& aim) {
  std::string key(name_of(aim.reason));
  const auto add = [&](const Place& place) {
    key += place.call + in_words(place);
    for (const auto& frame : place.frames) key += text(" {}", frame.line);
  };
  for (const Hold& hold : aim.holds) {
    key += hold.holds_what_starts ? "\nstarts " : "\n";
    add(hold.at.place);
    if (hold.until) add(hold.until->place);
  }
  return key;
}

/// A hold at a place that another hold waits for would change what that one does. If one thread waits twice
/// for the same step, the first hold uses it up. And to delay a thread undoes the delay of what it has
/// started.
bool fits_with(const Holds& added, const Holds& holds) {
  const auto touches = [](const Hold& one, const Hold& other) {
    return one.at == other.at || one.until == other.at || other.until == one.at ||
           (one.until && one.until == other.until && one.at.who == other.at.who) ||
           one.holds_what_starts != other.holds_what_starts;
  };
  return holds.size() + added.size() <= most_holds &&
         std::ranges::find_first_of(added, holds, touches) == added.end();
}

}  // namespace

void Planner::learn(std::vector<Aim> aims, const Holds& holds) {
  std::map<Reason, std::ptrdiff_t> in_front;
  for (Aim& aim : aims) {
    if (!known_.insert(key_of(aim)).second) continue;
    const bool is_a_pause = aim.reason == Reason::other_site || aim.reason == Reason::library_site;
    if (is_a_pause) pauses_.push_back(aim.holds.front());
    const bool needs_holds = aim.is_new && !holds.empty();
    for (const Hold& hold : needs_holds ? holds : Holds()) {
      const auto is_there = [&](const Hold& own) { return own.at == hold.at; };
      if (aim.holds.size() < most_holds && std::ranges::none_of(aim.holds, is_there))
        aim.holds.push_back(hold);
    }
    auto& queue = waiting_[aim.reason];
    const bool goes_first = needs_holds && !is_a_pause && aim.holds.front().at.place.is_users();
    queue.insert(goes_first ? queue.begin() + in_front[aim.reason]++ : queue.end(), aim.holds);
    all_.push_back(std::move(aim.holds));
  }
}

void Planner::make_up_for_late_holds(Aim aim, const std::vector<HoldOutcome>& outcomes) {
  if (aim.reason != Reason::predicted_cycle) return;
  bool has_changed = false;
  for (Index index = 0; index < outcomes.size(); ++index)
    has_changed |= begin_in_time(aim.holds[index], outcomes[index]);
  if (has_changed) waiting_[aim.reason].push_back(std::move(aim.holds));
}

Aim Planner::next() {
  const std::uint64_t left = std::max<std::uint64_t>(tries_left_--, 1);
  if (left == tries_) return {Reason::none};
  if (jitter_) return at_random();
  for (const auto& [reason, percent] : shares) {
    const std::uint64_t share = ((tries_ * percent) + 99) / 100;
    if (!waiting_[reason].empty() && used_[reason] < share)
      return take_from(reason, std::min(left, share - used_[reason]));
  }
  for (const auto& [reason, percent] : shares) {
    if (!waiting_[reason].empty()) return take_from(reason, left);
  }
  return at_random();
}

Aim Planner::take_from(Reason reason, std::uint64_t tries) {
  constexpr std::size_t most_aims = 6;
  ++used_[reason];
  auto& queue = waiting_[reason];
  std::size_t wanted = std::min<std::size_t>((queue.size() + tries - 1) / tries, most_aims);
  // The likeliest near miss gets a try of its own, where nothing can undo it.
  if (reason == Reason::near_miss && used_[reason] == 1 && tries > 1) wanted = 1;
  Aim taken{reason, std::move(queue.front())};
  queue.pop_front();
  // Neighbours in the queue are often the two sides of one race, and would undo each other.
  for (std::size_t looks = queue.size(); wanted > 1 && looks > 0 && !queue.empty(); --looks) {
    const auto other =
        queue.begin() + static_cast<std::ptrdiff_t>(random_() % std::min(queue.size(), tries * most_aims));
    if (!fits_with(*other, taken.holds)) continue;
    taken.holds.insert(taken.holds.end(), other->begin(), other->end());
    queue.erase(other);
    --wanted;
  }
  return taken;
}

Aim Planner::at_random() {
  Aim aim{Reason::at_random};
  if (jitter_) {
    std::ranges::shuffle(pauses_, random_);
    for (Hold hold : pauses_) {
      if (*jitter_ == Duration::zero() || aim.holds.size() == most_holds || random_() % 4 != 0) continue;
      hold.bound = Duration(1 + (random_() % std::min(*jitter_, Hold::longest).count()));
      aim.holds.push_back(std::move(hold));
    }
  }
  for (int picks = 0; !jitter_ && picks < 3 && !all_.empty(); ++picks) {
    Holds holds = all_[random_() % all_.size()];
    for (Hold& hold : holds) {
      if (hold.until) continue;
      hold.bound = std::chrono::milliseconds(1U << (random_() % 9));
      hold.skips += (std::uint64_t{1} << (random_() % 4)) - 1;
    }
    if (fits_with(holds, aim.holds)) aim.holds.insert(aim.holds.end(), holds.begin(), holds.end());
  }
  if (aim.holds.empty()) aim.reason = Reason::none;
  return aim;
}

}  // namespace streamjam::steer
