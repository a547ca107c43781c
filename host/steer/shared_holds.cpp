#include "host/steer/shared_holds.hpp"

#include <unistd.h>

#include <span>

#include "common/text/format.hpp"

namespace streamjam::steer {

SharedHolds::SharedHolds(const Holds& holds, const Survey& survey) : count_(holds.size()) {
  using watched::Id;
  auto& matches = steering().matches;
  std::map<Place, Id> points;
  const auto point_of = [&](const Hold::Point& wanted) {
    const Place* known = survey.find(wanted);
    const auto [point, is_new] =
        points.try_emplace(known != nullptr ? *known : wanted.place, static_cast<Id>(points.size()));
    std::uint32_t& least_locks = steering().points.at(point->second).least_locks;
    least_locks = is_new ? wanted.least_locks : std::min(least_locks, wanted.least_locks);
    if (known == nullptr || !is_new) return point->second;
    for (const std::uint64_t fingerprint : survey.fingerprints_of(*known)) {
      if (const Id match = matches.add(); match != watched::no_id)
        matches.records.at(match) = {fingerprint, point->second};
    }
    return point->second;
  };
  for (const Hold& hold : holds) {
    steering().holds.records.at(steering().holds.add()) = {
        .at = point_of(hold.at),
        .until = hold.until ? point_of(*hold.until) : watched::no_id,
        .skips = hold.skips,
        .bound = static_cast<std::uint64_t>(hold.bound.count()),
        .budget = static_cast<std::uint64_t>(hold.budget().count()),
        .lingers = hold.lingers,
        .holds_what_starts = hold.holds_what_starts};
  }
  std::ranges::sort(std::span(matches.records).first(matches.size()), {},
                    &watched::Steering::Match::fingerprint);
}

std::string SharedHolds::path() const {
  return text("/proc/{}/fd/{}", getpid(), memory_.descriptor());
}

std::vector<HoldOutcome> SharedHolds::outcomes() const {
  std::vector<HoldOutcome> outcomes;
  outcomes.reserve(count_);
  for (const auto& hold : std::span(steering().holds.records).first(count_))
    outcomes.push_back(
        {load(hold.times), load(hold.meetings), load(steering().points.at(hold.at).all_arrivals)});
  return outcomes;
}

}  // namespace streamjam::steer
