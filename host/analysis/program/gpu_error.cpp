#include "host/analysis/program/gpu_error.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/program/advice.hpp"
#include "host/analysis/program/named_kernels.hpp"

namespace streamjam::watched {
namespace {

/// Nothing is known to finish after a fault, so the kernel that caused it is still pending.
std::vector<NamedKernel> suspects_of(const Incident& error, const Observation& observation) {
  std::vector<const Entry*> launches;
  for (const auto& stream : observation.streams) {
    for (const Entry& work : stream.work) {
      if (work.kind == WorkKind::kernel && work.entered < error.time) launches.push_back(&work);
    }
  }
  // With CUDA_LAUNCH_BLOCKING, the launch itself fails, and so queues nothing.
  if (launches.empty() && error.thread != no_id) {
    const auto& calls = observation.threads[error.thread].calls;
    const auto own = std::ranges::find(calls.rbegin(), calls.rend(), error.site, &Entry::site);
    if (own != calls.rend() && own->is_work && own->kind == WorkKind::kernel) launches.push_back(&*own);
  }
  return name_launches(launches, observation);
}

}  // namespace

void add_gpu_error(Finding& finding, const Observation& observation) {
  const Observation::Happening* error = observation.incident(IncidentKind::gpu_error);
  if (error == nullptr) return;
  finding.kernels = suspects_of(*error, observation);
  finding.ends_at_kernel = false;
  const std::string where = finding.kernels.empty() ? "" : " in " + candidates_in_words(finding.kernels);
  const Location& told = observation.location_of(error->site);
  if (error->site != no_id)
    finding.earlier.push_back(
        {text("{} was the first call to return the error", told.call), told.file, told.line, told.function});
  if (finding.verdict == Verdict::deadlock || finding.error_name() == "crash") {
    finding.earlier.insert(finding.earlier.begin(), {text("the GPU had {}{}", error->error_name, where)});
    return;
  }
  const bool has_hung = finding.verdict == Verdict::stall;
  finding.verdict = Verdict::error;
  finding.failure = {error->error_name,
                     text("had a GPU error{}{}", where, has_hung ? ", and " + finding.reason : "")};
  finding.causes.clear();
  finding.cycle.clear();
  if (finding.pending) finding.pending->streams.clear();
  finding.fixes = {{advice_for(WarningKind::gpu_error, Dialect::cuda)}};
  if (has_hung)
    finding.fixes.front().advice +=
        "; and check each call's result, since after a fault no event completes and no host function runs";
}

}  // namespace streamjam::watched
