#pragma once

#include <memory>
#include <optional>

#include "common/watch/table.hpp"
#include "host/kernels/debugger.hpp"
#include "host/kernels/dump_folder.hpp"
#include "host/watch/options.hpp"

namespace streamjam::watched {

/// The ways to see a running kernel that one command has.
struct KernelTools {
  /// Sets up dumps if the debugger cannot be had, and a hang ends the program anyway.
  explicit KernelTools(const ProgramOptions& options);

  /// If the command is on the model, this says what is running, and the others are not used.
  std::shared_ptr<stand_in::StandIn> model;
  Debugger debugger;
  std::unique_ptr<DumpFolder> dumps;
};

/// Decides when to look at one process's GPU, and keeps the last two looks. A kernel that is in both has not
/// ended in between, whereas a queue that moves shows another each time.
class Lookout {
 public:
  /// `tools` must outlive this.
  Lookout(pid_t process, KernelTools& tools, Duration timeout)
      : process_(process), tools_(tools), timeout_(timeout) {}

  /// While it is, the process may be paused. Call this often.
  bool is_looking();
  /// Whether it is too soon after the last look for another.
  [[nodiscard]] bool is_resting() const { return stamp_now() < rests_until_; }
  /// For a wait that began at `since`, and has half its time behind it: makes sure of a first look.
  void look_early(Stamp since);
  /// The view from which to diagnose that wait, once its time is up. If there is none yet, a look is on its
  /// way.
  std::optional<GpuView> final_view(Stamp since, bool needs_two);
  /// Whether the kernel, or with none given any kernel, has come or gone between the last two looks. If so,
  /// the wait gets another timeout.
  bool has_moved(Stamp since, const std::optional<RunningKernel>& kernel);
  /// Whether a look would have to attach a debugger.
  [[nodiscard]] bool would_attach() const { return tools_.dumps == nullptr && tools_.model == nullptr; }
  /// Whether a debugger is attached, or was a moment ago.
  [[nodiscard]] bool has_just_attached() const;
  [[nodiscard]] bool has_dumped() const { return has_dumped_; }

 private:
  struct Look {
    Stamp began = 0;
    GpuView view;
  };

  void begin();

  pid_t process_;
  KernelTools& tools_;
  Duration timeout_;
  std::optional<DebuggerLook> under_way_;
  Look before_;
  Look latest_;
  /// When the latest look ended.
  Stamp ended_ = 0;
  Stamp rests_until_ = 0;
  /// A look from before this cannot be the final one.
  Stamp moved_at_ = 0;
  bool has_dumped_ = false;
};

}  // namespace streamjam::watched
