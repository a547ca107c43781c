#include "host/watch/lookout.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/process/ptrace_access.hpp"

namespace streamjam::watched {
namespace {

bool has_grid(const GpuView& view, const RunningKernel& kernel) {
  return std::ranges::count(view.kernels, kernel.grid, &RunningKernel::grid) > 0;
}

}  // namespace

KernelTools::KernelTools(const ProgramOptions& options)
    : model(options.model ? options.model->stand_in : nullptr),
      debugger(model ? Debugger() : Debugger::find(options.debugger)) {
  if (model) return;
  if (debugger.obstacle.empty() && !can_trace_children())
    debugger.obstacle = "cuda-gdb cannot attach, since " + why_not_traced(getpid());
  if (debugger.obstacle.empty()) return;
  const std::string against_dumps = DumpFolder::obstacle();
  if (!against_dumps.empty() || !options.kills) {
    debugger.obstacle +=
        against_dumps.empty() ? "; or give --kill, for a GPU core dump" : "; " + against_dumps;
    return;
  }
  try {
    dumps = std::make_unique<DumpFolder>(options.keeps_dump);
  } catch (const std::system_error& error) {
    debugger.obstacle += text("; there is no folder for a GPU core dump ({})", error.what());
  }
}

void Lookout::begin() {
  before_ = std::exchange(latest_, {.began = stamp_now()});
  if (!tools_.model) {
    under_way_.emplace(tools_.debugger, process_);
    return;
  }
  const auto& notes = tools_.model->notes();
  latest_.view.source = "the model";
  if (const auto own = notes.find(process_); own != notes.end()) latest_.view.kernels = own->second.running;
  ended_ = stamp_now();
}

bool Lookout::is_looking() {
  if (!under_way_) return false;
  auto view = under_way_->result();
  if (!view) return true;
  under_way_.reset();
  latest_.view = std::move(*view);
  ended_ = stamp_now();
  return false;
}

bool Lookout::has_just_attached() const {
  // A debugger that has passed its deadline is still being ended. And on a busy GPU, a process that crashed
  // as the debugger left can take seconds to go.
  const Stamp moment = DebuggerLook::longest_ending.count();
  return !tools_.model && (under_way_ || (ended_ != 0 && stamp_now() < ended_ + moment));
}

void Lookout::look_early(Stamp since) {
  if (tools_.debugger.obstacle.empty() && latest_.began < since) begin();
}

std::optional<GpuView> Lookout::final_view(Stamp since, bool needs_two) {
  if (tools_.dumps) {
    has_dumped_ = true;
    GpuView view = tools_.dumps->dump(process_);
    if (!view.obstacle.empty()) view.obstacle = text("{}; {}", tools_.debugger.obstacle, view.obstacle);
    return view;
  }
  if (!tools_.debugger.obstacle.empty()) return GpuView{.obstacle = tools_.debugger.obstacle};
  if (latest_.began >= since) {
    const bool is_late_enough = latest_.began >= std::max<Stamp>(since + timeout_.count(), moved_at_);
    // Where a queue may be moving, it takes two looks in a row that succeed, or two that fail.
    const bool has_failed = !latest_.view.obstacle.empty();
    const bool has_pair = before_.began >= since && has_failed != before_.view.obstacle.empty();
    const bool is_out_of_tries = latest_.began > std::max(since, moved_at_) + (4 * timeout_.count());
    if ((is_late_enough || has_failed) && (!needs_two || has_pair || is_out_of_tries)) return latest_.view;
    // The process must run for a while before a second look can tell anything.
    rests_until_ = ended_ + (timeout_.count() / 4);
    if (is_resting()) return std::nullopt;
  }
  begin();
  return std::nullopt;
}

bool Lookout::has_moved(Stamp since, const std::optional<RunningKernel>& kernel) {
  if (before_.began < since || !before_.view.obstacle.empty() || !latest_.view.obstacle.empty()) return false;
  const bool is_the_same = kernel ? has_grid(before_.view, *kernel)
                                  : std::ranges::equal(before_.view.kernels, latest_.view.kernels, {},
                                                       &RunningKernel::grid, &RunningKernel::grid);
  if (is_the_same) return false;
  moved_at_ = stamp_now();
  rests_until_ = moved_at_ + timeout_.count();
  return true;
}

}  // namespace streamjam::watched
