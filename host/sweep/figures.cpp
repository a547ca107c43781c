#include "host/sweep/figures.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace streamjam {
namespace {

using Kind = Timeline::Span::Kind;

constexpr double seconds_per_unit = 1e-6;

std::optional<Latency> latency_of(std::vector<double> times) {
  if (times.empty()) return std::nullopt;
  std::ranges::sort(times);
  const auto at = [&](double share) {
    return times[static_cast<Index>(std::ceil(share * static_cast<double>(times.size()))) - 1] *
           seconds_per_unit;
  };
  return Latency{at(0.5), at(0.99), at(1)};
}

struct Thread {
  bool has_just_synced = true;
  std::optional<double> chain_began;
  double ended = 0;
  double chains = 0;
  bool launches = false;
  double submitting = 0;
};

void add_overlap(const Timeline& timeline, double elapsed, RunFigures& figures) {
  std::vector<std::pair<double, double>> kernels;
  for (const Timeline::Span& span : timeline.spans) {
    if (span.kind == Kind::kernel) kernels.emplace_back(span.begin, span.end);
  }
  const Overlap overlap = timeline.traced ? *timeline.traced : overlap_of(kernels);
  if (overlap.kernels == 0) return;
  figures.peak_concurrency = overlap.peak;
  figures.gpu_busy = overlap.busy / elapsed;
  figures.mean_concurrency = overlap.total / elapsed;
  figures.mean_kernel_seconds = overlap.total / static_cast<double>(overlap.kernels) * seconds_per_unit;
}

}  // namespace

RunFigures::RunFigures(const Timeline& timeline) {
  if (timeline.spans.empty()) return;
  const double began = std::ranges::min(timeline.spans, {}, &Timeline::Span::begin).begin;
  const double elapsed = std::ranges::max(timeline.spans, {}, &Timeline::Span::end).end - began;
  add_overlap(timeline, elapsed, *this);

  std::vector<Thread> threads(timeline.tracks.size());
  std::vector<double> launches;
  std::vector<double> chains;
  for (const Timeline::Span& span : timeline.spans) {
    if (span.is_in_stream()) continue;
    Thread& thread = threads[span.track];
    if (span.kind == Kind::launch) launches.push_back(span.end - span.begin);
    thread.launches |= span.kind == Kind::launch;
    if (span.kind == Kind::launch || span.kind == Kind::other_submission)
      thread.submitting += span.end - span.begin;
    if (std::exchange(thread.has_just_synced, span.kind == Kind::sync) && span.kind != Kind::sync)
      thread.chain_began = span.begin;
    if (span.kind != Kind::sync || !thread.chain_began) continue;
    chains.push_back(span.end - *thread.chain_began);
    ++thread.chains;
    thread.ended = span.end;
  }
  launch = latency_of(std::move(launches));
  chain = latency_of(std::move(chains));

  std::vector<double> rates;
  for (const Thread& thread : threads) {
    if (thread.chains > 0) rates.push_back(thread.chains / (thread.ended - began));
    launching_threads += thread.launches ? 1 : 0;
    time_in_submissions += thread.launches ? thread.submitting / elapsed : 0;
  }
  time_in_submissions /= static_cast<double>(std::max<std::uint64_t>(launching_threads, 1));
  if (rates.size() > 1) {
    const auto [mean, variance] = boost::math::statistics::mean_and_sample_variance(rates);
    const auto count = static_cast<double>(rates.size());
    fairness = 1 / (1 + (variance * (count - 1) / count / (mean * mean)));
  }
  std::set<Index> sms;
  for (const Timeline::Track& track : timeline.tracks) sms.insert(track.sms.begin(), track.sms.end());
  sms_used = sms.size();
}

Estimate::Estimate(std::vector<std::vector<double>> passes) {
  namespace statistics = boost::math::statistics;
  std::vector<double> all;
  std::vector<double> medians;
  for (auto& pass : passes) {
    all.insert(all.end(), pass.begin(), pass.end());
    medians.push_back(statistics::median(pass));
  }
  samples = all.size();
  const auto count = static_cast<double>(samples);
  const auto [mean, variance] = statistics::mean_and_sample_variance(all);
  value = statistics::median(all);
  const auto [least, most] = std::ranges::minmax(medians);
  if (value > 0)
    noise = std::max(quantile(boost::math::students_t(count - 1), 0.995) * std::sqrt(variance / count),
                     most - least) /
            value;
}

}  // namespace streamjam
