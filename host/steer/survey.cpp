#include "host/steer/survey.hpp"

#include "host/analysis/predict/predict.hpp"

namespace streamjam::steer {
namespace {

using namespace watched;

std::string who_made(const std::vector<Event>& events, const Observation& observation) {
  const Event& first = events.front();
  if (first.callback != 0) return "the callback";
  const bool is_one =
      std::ranges::all_of(events, [&](const Event& event) { return event.thread == first.thread; });
  return is_one && first.thread < observation.threads.size()
             ? "thread " + observation.threads[first.thread].name
             : "a thread";
}

/// In lines, between two places that are alike.
int distance(const Place& one, const Place& other) {
  int lines = 0;
  for (Index depth = 0; depth < one.frames.size(); ++depth)
    lines += std::abs(one.frames[depth].line - other.frames[depth].line);
  return lines;
}

}  // namespace

std::uint64_t Course::Visits::arrivals_before(Stamp time) const {
  std::map<Id, std::uint64_t> by_site;
  for (const Event& event : events) {
    if (event.began < time) by_site[event.site] = std::max(by_site[event.site], event.occurrence + 1);
  }
  std::uint64_t arrivals = 0;
  for (const auto& [site, count] : by_site) arrivals += count;
  return arrivals;
}

const Place& Survey::learn(Id site, Observer& observer) {
  const std::uint64_t fingerprint = observer.reader.trace().sites.records[site].fingerprint;
  const auto [known, is_new] = by_fingerprint_.try_emplace(fingerprint);
  if (is_new) {
    const auto place = places_.try_emplace(place_of(observer.locate(site))).first;
    place->second.insert(fingerprint);
    known->second = &place->first;
  }
  return *known->second;
}

Course Survey::add(const History& history, Observer& observer, const ProcessReport& report) {
  const auto& sites = observer.reader.trace().sites;
  for (Id site = 0; site < sites.size(); ++site) {
    if (load(sites.records[site].arrivals) > 0) learn(site, observer);
  }
  Course course{.dependencies = gather_dependencies(observer),
                .predictions = report.predictions.found,
                .environment = report.environment};
  std::vector<Event> events(history.events.begin(), history.events.end());
  std::ranges::stable_sort(events, {}, &Event::began);
  std::map<const Place*, Index> indices;
  for (const Event& event : events) {
    if (event.site >= sites.size()) continue;
    const Place& place = learn(event.site, observer);
    const auto [index, is_first] = indices.try_emplace(&place, course.places.size());
    if (is_first) course.places.push_back({.point = {place}, .is_new = had_events_.insert(&place).second});
    course.places[index->second].events.push_back(event);
  }
  const Observation observation = observer.observe_in_full();
  for (auto& visits : course.places) visits.point.who = who_made(visits.events, observation);
  return course;
}

const Place* Survey::find(const Place& place) const {
  const Place* nearest = nullptr;
  for (const auto& [known, fingerprints] : places_) {
    if (known.is_like(place) && (nearest == nullptr || distance(known, place) < distance(*nearest, place)))
      nearest = &known;
  }
  return nearest;
}

}  // namespace streamjam::steer
