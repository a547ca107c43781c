#include "host/steer/survey.hpp"

#include "host/analysis/predict/predict.hpp"
#include "host/steer/moved_lines.hpp"

namespace streamjam::steer {
namespace {

using namespace watched;

std::string who_made(const std::vector<Event>& events, const Observation& observation) {
  const Event& first = events.front();
  if (first.callback != 0) return "the callback";
  const bool is_one =
      std::ranges::all_of(events, [&](const Event& event) { return event.thread == first.thread; });
  const std::string name =
      is_one && first.thread < observation.threads.size() ? observation.threads[first.thread].name : "";
  // A thread with no name has a number, which the next run will not have.
  return name.find_first_not_of("#0123456789") != std::string::npos ? "thread " + name : "a thread";
}

int line_of(const Place& place) {
  return place.frames.empty() ? 0 : place.frames.front().line;
}

/// In lines, between two places that are alike, if the file of the innermost has moved as that line has.
int distance(const Place& now, const Place& then) {
  int lines = 0;
  for (Index depth = 0; depth < std::min(now.frames.size(), then.frames.size()); ++depth) {
    const int shift = now.frames[depth].file == now.frames.front().file ? line_of(now) - line_of(then) : 0;
    lines += std::abs(now.frames[depth].line - then.frames[depth].line - shift);
  }
  return lines;
}

}  // namespace

std::uint64_t Course::Visits::arrivals_before(Stamp time) const {
  std::map<Id, std::uint64_t> by_site;
  // After a sampling gap with no event, a site's very next arrival is sampled, and so shows the count.
  std::set<Id> paused;
  for (const Event& event : events) {
    const bool was_paused = paused.erase(event.site) > 0;
    std::uint64_t& count = by_site[event.site];
    if (event.began < time) {
      count = std::max(count, event.occurrence + 1);
      if (event.began + sampling_gap(time - origin) < time) paused.insert(event.site);
    } else if (was_paused) {
      count = std::max(count, event.occurrence);
    }
  }
  for (const Id site : paused) by_site[site] = totals.at(site);
  std::uint64_t arrivals = 0;
  for (const auto& [site, count] : by_site) arrivals += count;
  return arrivals;
}

const Place& Survey::learn(Id site, Observer& observer) {
  const Site& record = observer.reader.trace().sites.records[site];
  const std::uint64_t fingerprint = record.fingerprint;
  const auto [known, is_new] = by_fingerprint_.try_emplace(fingerprint);
  if (is_new) {
    const auto place = places_
                           .try_emplace(place_of(std::string(observer.reader.text_at(record.function)),
                                                 observer.locate(site)))
                           .first;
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
    if (is_first)
      course.places.push_back(
          {.point = {place}, .is_new = had_events_.insert(&place).second, .origin = events.front().began});
    course.places[index->second].events.push_back(event);
    course.places[index->second].totals[event.site] = load(sites.records[event.site].arrivals);
  }
  const Observation observation = observer.observe_in_full();
  for (auto& visits : course.places) visits.point.who = who_made(visits.events, observation);
  return course;
}

std::set<int> Survey::lines_like(const Place& place) const {
  std::set<int> lines;
  for (const auto& [known, fingerprints] : places_) {
    if (known.is_like(place)) lines.insert(line_of(known));
  }
  return lines;
}

const Place* Survey::with_callers_of(const Place& place) const {
  const Place* found = nullptr;
  bool is_ambiguous = false;
  for (const auto& [known, fingerprints] : places_) {
    if (known.is_like(place)) return &known;
    if (!known.is_like_but_for_lost_callers(place)) continue;
    is_ambiguous = is_ambiguous || (found != nullptr && !found->is_like(known));
    found = &known;
  }
  return is_ambiguous ? nullptr : found;
}

const Place* Survey::find(const Hold::Point& point) const {
  const Place& place = point.place;
  const Place* alike = with_callers_of(place);
  if (alike == nullptr) return nullptr;
  const auto line = point.lines_alike
                        ? line_after_edit(line_of(place), *point.lines_alike, lines_like(*alike))
                        : line_of(place);
  const Place* nearest = nullptr;
  for (const auto& [known, fingerprints] : places_) {
    if (line_of(known) != line || !known.is_like(*alike)) continue;
    if (nearest == nullptr || distance(known, place) < distance(*nearest, place)) nearest = &known;
  }
  return nearest;
}

std::vector<Place> Survey::rivals_of(const Hold::Point& point) const {
  const Place* found = find(point);
  if (found == nullptr || !point.lines_alike ||
      lines_like(*found).size() <= std::max<std::size_t>(point.lines_alike->size(), 1))
    return {};
  std::vector<Place> rivals;
  for (const auto& [known, fingerprints] : places_) {
    if (known.is_like(*found) && line_of(known) != line_of(*found)) rivals.push_back(known);
  }
  std::ranges::sort(rivals, {},
                    [&](const Place& rival) { return std::abs(line_of(rival) - line_of(*found)); });
  return rivals;
}

}  // namespace streamjam::steer
