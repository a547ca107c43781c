#include "host/analysis/timeline/timeline.hpp"

#include <algorithm>
#include <limits>

namespace streamjam {
namespace {

using ClockMatch = Timeline::ClockMatch;

/// How many microseconds later `to` places any kernel than `from` does.
double shift_between(const ClockMatch& from, const ClockMatch& to) {
  const auto gpu_gap = static_cast<std::int64_t>(to.gpu_nanoseconds - from.gpu_nanoseconds);
  return to.host_microseconds - from.host_microseconds - (static_cast<double>(gpu_gap) / 1e3);
}

/// Each match puts its own process's kernels as early as their launches allow, so the later one suits both.
std::optional<ClockMatch> match_for_both(const std::optional<ClockMatch>& one,
                                         const std::optional<ClockMatch>& other) {
  if (!one || !other) return one ? one : other;
  if (one->is_guess != other->is_guess) return one->is_guess ? other : one;
  return shift_between(*one, *other) > 0 ? other : one;
}

void shift_span(Timeline::Span& span, double shift) {
  span.begin += shift;
  span.end += shift;
  if (span.late) span.late->since += shift;
}

void place_kernels(Timeline& timeline, const std::optional<ClockMatch>& match) {
  const double shift = timeline.clock_match && match ? shift_between(*timeline.clock_match, *match) : 0;
  for (Timeline::Span& span : timeline.spans) {
    // An untimed copy is placed by the kernels around it.
    if (span.kind != Timeline::Span::Kind::kernel && !span.is_inferred) continue;
    const double open_until = span.end;
    shift_span(span, shift);
    if (span.is_open) span.end = std::max(open_until, span.begin);
  }
  timeline.clock_match = match;
}

}  // namespace

void Timeline::append(Timeline other, const std::string& suffix) {
  const auto match = match_for_both(clock_match, other.clock_match);
  place_kernels(*this, match);
  place_kernels(other, match);
  const Index first_span = spans.size();
  for (Span& span : other.spans) {
    shift_span(span, other.host_origin - host_origin);
    span.track += tracks.size();
    if (span.from != no_index) span.from += first_span;
    spans.push_back(std::move(span));
  }
  for (const Track& track : other.tracks) tracks.push_back({track.name + suffix, track.is_stream, track.sms});
  sm_count = other.sm_count;
  is_partial |= other.is_partial;
  if (!other.traced) return;
  // Processes take turns on a GPU, so their times add up and their peaks do not.
  const Overlap own = traced.value_or(Overlap());
  traced = {own.kernels + other.traced->kernels, std::max(own.peak, other.traced->peak),
            own.busy + other.traced->busy, own.total + other.traced->total};
}

Timeline Timeline::only(const std::function<bool(const Span&)>& keeps) const {
  Timeline part{counts_steps, is_partial, sm_count, tracks};
  std::vector<Index> kept_as(spans.size(), no_index);
  double origin = std::numeric_limits<double>::max();
  for (Index index = 0; index < spans.size(); ++index) {
    if (!keeps(spans[index])) continue;
    kept_as[index] = part.spans.size();
    origin = std::min(origin, part.spans.emplace_back(spans[index]).begin);
  }
  for (Span& span : part.spans) {
    shift_span(span, -origin);
    if (span.from != no_index) span.from = kept_as[span.from];
  }
  part.host_origin = host_origin + (part.spans.empty() ? 0 : origin);
  part.clock_match = clock_match;
  part.is_partial |= part.spans.size() < spans.size();
  return part;
}

Timeline Timeline::excerpt(Index count) const {
  if (spans.size() <= count) return from_zero();
  std::vector<double> begins(spans.size());
  std::ranges::transform(spans, begins.begin(), &Span::begin);
  std::ranges::sort(begins);
  const double from = begins[(spans.size() - count) / 2];
  const double to = begins[(spans.size() + count) / 2];
  Timeline part = only([&](const Span& span) { return span.begin <= to && span.end >= from; });
  const double origin = part.host_origin - host_origin;
  for (Span& span : part.spans) {
    span.begin = std::max(span.begin, from - origin);
    span.end = std::clamp(span.end, span.begin, std::max(span.begin, to - origin));
  }
  return part.from_zero();
}

}  // namespace streamjam
