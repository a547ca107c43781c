#include "host/analysis/program/completion.hpp"

#include <algorithm>
#include <map>

#include "common/text/format.hpp"
#include "host/analysis/program/clues.hpp"
#include "host/analysis/program/gpu_error.hpp"
#include "host/analysis/program/hangs.hpp"
#include "host/analysis/program/named_kernels.hpp"
#include "host/analysis/program/thread_list.hpp"

namespace streamjam::watched {
namespace {

std::string script_of(const Observation& observation) {
  for (const auto& [site, location] : observation.locations) {
    const Stack& stack = location.stack;
    const auto outermost = std::ranges::find_if(stack.rbegin(), stack.rend(), &StackFrame::is_python);
    const bool is_whole =
        std::ranges::count_if(stack, &StackFrame::is_python) < std::ptrdiff_t{most_python_frames};
    if (outermost != stack.rend() && is_whole && outermost->function == "<module>" &&
        outermost->file.ends_with(".py"))
      return std::string(file_name(outermost->file));
  }
  return "";
}

/// What holds threads up behind a kernel is the cause only if that kernel waits for one of them. Nothing
/// shows whether it does, or is simply in a loop that never ends.
void fit_fixes_to_kernel(Finding& finding) {
  if (!finding.ends_at_kernel) return;
  const NamedKernel& kernel = finding.kernels.front();
  const std::string label =
      finding.kernels.size() == 1 || kernel.seen ? finding.cycle.back().waiter : "that kernel";
  const bool is_collective = kernel.seen && kernel.name.starts_with("nccl");
  const Fix own{is_collective
                    ? "make every rank reach the same collectives, in the same order"
                    : text("find out why {} does not end, or raise --timeout if it is only slow", label)};
  const bool only_blocks_a_free = finding.causes == std::vector{Cause::implicit_sync};
  if (!finding.causes.empty() && !is_collective && !(only_blocks_a_free && kernel.is_meant_to_end)) {
    finding.fixes.push_back(own);
    return;
  }
  for (Fix& fix : finding.fixes)
    fix.advice = text("only if {} waits for a thread that is held up: {}", label, fix.advice);
  finding.fixes.insert(finding.fixes.begin(), own);
}

/// The threads' last calls fill in the work that has finished.
std::vector<Moment> last_moments(const Observation& observation) {
  constexpr std::size_t most_per_stream = 24;
  std::map<Id, std::map<Stamp, std::pair<const Entry*, bool>>> by_stream;
  for (const auto& stream : observation.streams) {
    for (const Entry& work : stream.work) by_stream[work.stream][work.entered] = {&work, true};
  }
  for (const auto& thread : observation.threads) {
    for (const Entry& call : thread.calls) {
      if (call.stream != no_id)
        by_stream[call.stream].try_emplace(call.entered, &call, call.returned == never || call.is_poll);
    }
  }
  std::vector<Moment> moments;
  for (auto& [stream, calls] : by_stream) {
    while (calls.size() > most_per_stream) calls.erase(calls.begin());
    for (const auto& [entered, call] : calls) {
      const auto [entry, is_pending] = call;
      if (entry->site == no_id) continue;
      const Location& at = observation.location_of(entry->site);
      const bool is_kernel = entry->is_work && entry->kind == WorkKind::kernel;
      moments.push_back({observation.name_of_stream(stream),
                         observation.threads[entry->thread].name,
                         at.call,
                         is_kernel ? observation.name_of_work(*entry) : "",
                         {at.function, at.file, at.line},
                         Duration(observation.now - std::min(entered, observation.now)),
                         is_pending});
    }
  }
  return moments;
}

}  // namespace

void complete(ProcessReport& report, const Observation& observation, const Rules& rules) {
  Finding& finding = report.finding;
  if (!finding.pending) finding.pending = Pending{.streams = pending_work_in(observation, rules)};
  finding.pending->threads = list_threads(observation, finding.pending->threads);
  add_clues(finding, observation);
  add_gpu_error(finding, observation);
  add_other_kernels(finding, observation);
  report.script = script_of(observation);
  report.dialect = dialect_of(observation);
  report.moments = last_moments(observation);
  translate(finding.fixes, report.dialect);
  fit_fixes_to_kernel(finding);
}

}  // namespace streamjam::watched
