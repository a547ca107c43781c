#include "host/analysis/timeline/tracks.hpp"

#include "common/text/format.hpp"

namespace streamjam {
namespace {

using Kind = Timeline::Span::Kind;

Kind kind_of(const Op& op) {
  if (!calls_cuda(op.kind)) return Kind::other_step;
  if (is_launch(op.call)) return Kind::launch;
  if (queues_work(op.kind)) return Kind::other_submission;
  return is_sync(op.call) ? Kind::sync : Kind::other_step;
}

}  // namespace

Tracks::Tracks(const Plan& plan)
    : timeline{.sm_count = plan.rules.profile().device.sms}, stream_tracks_(plan.streams.size(), no_index) {
  timeline.tracks.resize(plan.actors);
  for (Index thread = 0; thread < plan.threads.size(); ++thread)
    timeline.tracks[thread].name = plan.threads[thread].name;
  for (const Plan::Lane& lane : plan.lanes) {
    const std::string& stream = plan.streams[lane.stream].name;
    if (lane.callback_actor != no_index)
      timeline.tracks[lane.callback_actor].name =
          text("{}'s callbacks in {}", plan.threads[lane.thread].name, stream);
  }
  for (const Op& op : plan.ops) {
    const bool is_drawn = op.kernels > 0 || op.kind == OpKind::copy || op.kind == OpKind::callback;
    if (!is_drawn || stream_tracks_[op.stream] != no_index) continue;
    stream_tracks_[op.stream] = timeline.tracks.size();
    timeline.tracks.push_back({plan.streams[op.stream].name, true});
  }
}

Index Tracks::add_step(const Op& op, double begin, double end, bool is_open) {
  timeline.spans.push_back({kind_of(op), op.actor, op.label, op.position.line, begin, end, is_open});
  return timeline.spans.size() - 1;
}

Index Tracks::add_work(const Op& op, double begin, double end, bool is_open) {
  const Kind other_kind = op.kind == OpKind::copy ? Kind::copy : Kind::callback;
  const bool is_kernel = op.kind == OpKind::launch;
  timeline.spans.push_back({is_kernel ? Kind::kernel : other_kind, stream_tracks_[op.stream],
                            is_kernel ? op.name : op.label, op.position.line, begin, end, is_open});
  return timeline.spans.size() - 1;
}

void Tracks::add_queued(const Op& op, Index call, std::uint64_t kernels_behind, double now) {
  Timeline::Span& span = timeline.spans[add_work(op, timeline.spans[call].begin, now, true)];
  span.kind = Kind::queued;
  span.from = call;
  if (kernels_behind > 0)
    span.name += text(", and {} kernel{} behind it", kernels_behind, kernels_behind == 1 ? "" : "s");
}

}  // namespace streamjam
