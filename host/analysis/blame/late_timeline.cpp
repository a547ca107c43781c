#include "host/analysis/blame/late_timeline.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam::blame {
namespace {

using SpanKind = Timeline::Span::Kind;

SpanKind span_kind_of(const Execution::Step& step) {
  if (step.launches()) return SpanKind::launch;
  if (step.queued) return SpanKind::other_submission;
  return !step.wait && is_sync(step.call) ? SpanKind::sync : SpanKind::other_step;
}

SpanKind span_kind_of(const Execution::Work& work) {
  if (work.kind == WorkKind::kernel) return SpanKind::kernel;
  return work.kind == WorkKind::callback ? SpanKind::callback : SpanKind::copy;
}

class TimelineMaker {
 public:
  TimelineMaker(const Execution& execution, const Blame& blame) : execution_(execution), blame_(blame) {}

  /// Of the steps from `first` up to `last`, and their work.
  Timeline make(Index first, Index last) && {
    const auto& work = execution_.work;
    for (Index index = first; index < last; ++index) {
      const auto& step = execution_.steps[index];
      tracks_[{false, step.thread}] = 0;
      if (step.queued) tracks_[{true, step.stream}] = 0;
    }
    for (auto& [owner, track] : tracks_) {
      const auto [is_stream, number] = owner;
      track = timeline_.tracks.size();
      timeline_.tracks.push_back(
          {is_stream ? execution_.streams[number].name : execution_.threads[number].name, is_stream});
    }
    origin_ = execution_.steps[first].begin;
    for (Index index = first; index < last; ++index) add_step(execution_.steps[index]);
    auto next =
        static_cast<Index>(std::ranges::lower_bound(work, first, {}, &Execution::Work::step) - work.begin());
    for (; next < work.size() && work[next].step < last; ++next) add_work(next, work[next].step - first);
    return std::move(timeline_);
  }

 private:
  [[nodiscard]] double microseconds(Stamp time) const {
    return static_cast<double>(static_cast<std::int64_t>(time - origin_)) / 1e3;
  }
  [[nodiscard]] Execution::Site site_at(Index site) const {
    return site != no_index ? execution_.sites[site] : Execution::Site();
  }

  void add_step(const Execution::Step& step) {
    const auto site = site_at(step.site);
    const std::string name(step.wait ? name_of(*step.wait) : name_of(step.call));
    timeline_.spans.push_back({.kind = span_kind_of(step),
                               .track = tracks_.at({false, step.thread}),
                               .name = step.wait || site.call.empty() ? name : site.call,
                               .line = site.line,
                               .begin = microseconds(step.begin),
                               .end = microseconds(step.end),
                               .file = std::string(file_name(site.file))});
  }

  void add_work(Index index, Index from) {
    const auto& work = execution_.work[index];
    Timeline::Span span = timeline_.spans[from];
    span.kind = span_kind_of(work);
    span.track = tracks_.at({true, execution_.step_of(work).stream});
    span.name = work.name != no_index ? execution_.names[work.name] : std::string(name_of(work.kind));
    span.begin = microseconds(work.start);
    span.end = microseconds(work.end);
    span.from = from;
    if (const auto& [lost, reason] = blame_.of_work[index]; lost > usual_latency) {
      span.late = {std::max(microseconds(work.start - lost), 0.0),
                   reason.delay == Delay::unexplained ? "" : std::string(name_of(reason.delay)),
                   text("{} {}", place_of(site_at(reason.site)), row_of(reason.delay).reason)};
    }
    timeline_.spans.push_back(std::move(span));
  }

  const Execution& execution_;
  const Blame& blame_;
  /// By whether it is a stream's, and the stream or thread.
  std::map<std::pair<bool, Index>, Index> tracks_;
  Stamp origin_ = 0;
  Timeline timeline_;
};

}  // namespace

std::string place_of(const Execution::Site& site) {
  if (site.file.empty()) return "an unknown line";
  const std::string where = site.line > 0 ? place(site.file, site.line) : std::string(file_name(site.file));
  return site.function.empty() ? where : text("{} in {}", where, site.function);
}

Timeline timeline_of(const Execution& execution, const Phase& phase, const Blame& blame, Index most_spans) {
  const auto step_at = [&](Stamp time) {
    return static_cast<Index>(std::ranges::lower_bound(execution.steps, time, {}, &Execution::Step::begin) -
                              execution.steps.begin());
  };
  const Index first = step_at(phase.begin);
  const Index steps = step_at(std::max(phase.begin, phase.end)) - first;
  if (steps == 0) return {};
  const Index shown = std::clamp<Index>(steps * most_spans / (steps + blame.kernels), 1, steps);
  Timeline timeline =
      TimelineMaker(execution, blame).make(first + ((steps - shown) / 2), first + ((steps + shown) / 2));
  timeline.is_partial = shown < steps;
  return timeline;
}

}  // namespace streamjam::blame
