#include <algorithm>
#include <set>
#include <utility>

#include "common/driver/sm_pool.hpp"
#include "common/scenario/verdict.hpp"
#include "common/text/format.hpp"
#include "host/analysis/timeline/lane_history.hpp"

namespace streamjam {
namespace {

using Late = Timeline::Late;

/// In microseconds. Even an idle GPU takes a few to start a kernel, and the two clocks match no better.
constexpr double least_delay = 10;

std::string title_of(const Op& op) {
  return op.kind == OpKind::launch ? "kernel " + op.name : op.label;
}

Late because(std::optional<Cause> cause, std::string reason, bool is_inferred) {
  return {.cause = cause ? std::string(name_of(*cause)) : "",
          .reason = std::move(reason),
          .is_inferred = is_inferred};
}

bool follows_untimed_work(const TimedWork& work) {
  return work.behind != nullptr && work.behind->kind != OpKind::callback;
}

class Explainer {
 public:
  Explainer(const Plan& plan, std::vector<TimedWork> timed, Timeline& timeline)
      : plan_(plan), profile_(plan.rules.profile()), timed_(std::move(timed)), spans_(timeline.spans) {
    std::ranges::sort(timed_, {}, [&](const TimedWork& work) { return spans_[work.span].end; });
    std::set<Index> streams;
    for (const TimedWork& work : timed_) {
      if (work.op->kind != OpKind::launch) continue;
      streams.insert(work.op->stream);
      const Shape& shape = work.op->work.shape;
      const double share = shape.grid / static_cast<double>(SmPool::blocks_per_sm(profile_.device, shape) *
                                                            profile_.device.sms);
      loads_.push_back({spans_[work.span].begin, 1, share});
      loads_.push_back({spans_[work.span].end, -1, -share});
    }
    streams_ = streams.size();
    std::ranges::sort(loads_, {}, &Load::since);
    for (Index index = 1; index < loads_.size(); ++index) {
      loads_[index].kernels += loads_[index - 1].kernels;
      loads_[index].share_of_sms += loads_[index - 1].share_of_sms;
    }
  }

  void explain() {
    for (const TimedWork& work : timed_) {
      Timeline::Span& span = spans_[work.span];
      if (!work.ready || span.begin - *work.ready < least_delay) continue;
      Late late = reason_for(work, (*work.ready + span.begin) / 2);
      late.since = *work.ready;
      span.late = std::move(late);
    }
  }

 private:
  /// What ran on the GPU from one moment on.
  struct Load {
    double since = 0;
    std::int64_t kernels = 0;
    double share_of_sms = 0;
  };

  /// A reason must account for at least the wait until `midway`, which is half of it.
  [[nodiscard]] Late reason_for(const TimedWork& work, double midway) const {
    const Op& op = *work.op;
    if (const Op* first =
            last_to_end(work, midway, [&](const Op& other) { return other.stream == op.stream; }))
      return because(op.stream == Plan::legacy_stream ? std::optional(Cause::legacy_stream) : std::nullopt,
                     text("{} ran first in the same stream", title_with_thread(*first)), false);
    if (const Op* first = last_to_end(work, midway, [&](const Op& other) {
          return Rules::legacy_orders(plan_.streams[op.stream].traits.kind,
                                      plan_.streams[other.stream].traits.kind);
        }))
      return because(Cause::legacy_stream,
                     text("the legacy stream put it after {}", title_with_thread(*first)), false);
    if (op.kind == OpKind::callback) return reason_for_callback(work, midway);
    if (follows_untimed_work(work))
      return because({}, text("it came after {} in its stream", title_of(*work.behind)), true);
    if (auto late = limit_of_gpu(work, midway)) return *late;
    if (work.behind != nullptr)
      return because(Cause::host_callback, "its stream was slow to go on after a callback", true);
    return because({}, "the run shows no reason", false);
  }

  [[nodiscard]] Late reason_for_callback(const TimedWork& work, double midway) const {
    const Op* first =
        last_to_end(work, midway, [](const Op& other) { return other.kind == OpKind::callback; });
    if (first != nullptr)
      return because(Cause::host_callback,
                     text("the driver's thread first ran a {}", title_with_thread(*first)), true);
    if (!follows_untimed_work(work))
      return because(Cause::host_callback, "the driver's thread was slow to take it up", true);
    return because({},
                   text("either {} before it was slow, or the driver's thread was slow to take it up",
                        title_of(*work.behind)),
                   true);
  }

  [[nodiscard]] std::optional<Late> limit_of_gpu(const TimedWork& work, double midway) const {
    const auto after = std::ranges::upper_bound(loads_, midway, {}, &Load::since);
    const Load load = after == loads_.begin() ? Load() : *std::prev(after);
    constexpr double nearly_all = 0.99;
    if (load.share_of_sms >= nearly_all)
      return because(Cause::occupancy, "the kernels that were running left no room on any SM", true);
    if (std::cmp_greater_equal(load.kernels, profile_.resident_kernels))
      return because(Cause::occupancy,
                     text("the GPU runs only {} kernels at once", profile_.resident_kernels), true);
    const auto queues = plan_.rules.queue_count(QueueKind::compute);
    const double just_before = spans_[work.span].begin - least_delay;
    if (streams_ > queues && last_to_end(work, just_before, [](const Op&) { return true; }) != nullptr)
      return because(
          Cause::queue_aliasing,
          text("it started when another stream's work ended, and {} streams share {} hardware queue{}",
               streams_, queues, queues == 1 ? "" : "s"),
          true);
    return std::nullopt;
  }

  /// Of other lanes' work that `counts`, the last to end between `since` and the start of `work`.
  template <typename Predicate>
  [[nodiscard]] const Op* last_to_end(const TimedWork& work, double since, const Predicate& counts) const {
    constexpr int most_looks = 256;
    auto other = std::ranges::upper_bound(timed_, spans_[work.span].begin, {},
                                          [&](const TimedWork& one) { return spans_[one.span].end; });
    for (int looks = 0; looks < most_looks && other != timed_.begin(); ++looks) {
      if (spans_[(--other)->span].end < since) break;
      if (other->op->lane != work.op->lane && counts(*other->op)) return other->op;
    }
    return nullptr;
  }

  [[nodiscard]] std::string title_with_thread(const Op& op) const {
    return text("{} of thread {}", title_of(op), plan_.threads[op.thread].name);
  }

  const Plan& plan_;
  const Profile& profile_;
  /// In the order of their ends.
  std::vector<TimedWork> timed_;
  std::vector<Timeline::Span>& spans_;
  std::vector<Load> loads_;
  std::uint64_t streams_ = 0;
};

}  // namespace

void explain_late_work(const Plan& plan, std::vector<TimedWork> timed, Timeline& timeline) {
  Explainer(plan, std::move(timed), timeline).explain();
}

}  // namespace streamjam
