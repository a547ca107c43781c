#pragma once

#include <functional>
#include <span>

#include "device/inject/remap/substitutes.hpp"

namespace streamjam::inject {

/// What a mapping does to the calls of one function of the driver.
struct Rewrite {
  enum class Action : std::uint8_t {
    none,
    change_stream,
    change_stream_in_launch_config,
    make_non_blocking,
    call_other_build,
    run_host_function,
    run_stream_callback,
  };

  Action action = Action::none;
  std::uint8_t stream_argument = 0;
  /// In this build of the function, stream 0 is the per-thread stream.
  bool is_per_thread = false;
  void* other_build = nullptr;
};

/// Changes a process's driver calls before the hooks see them, so the trace shows what the driver was given.
class Remapper {
 public:
  /// Gives the hook for the driver's function with this exported name, or nullptr if there is none.
  using FindHook = std::function<void*(const std::string& symbol)>;

  struct Outcome {
    /// The hook to call in place of the function, if any.
    void* instead = nullptr;
    /// Set if the call's work has been done, so that the driver must not be called.
    std::optional<CUresult> result;
  };

  Remapper(Remapping remapping, FindHook find_hook);

  [[nodiscard]] Rewrite rewrite_for(std::string_view symbol) const;
  /// May change `arguments`, which may then point to `room`. Call it with this_thread.is_inside set.
  Outcome apply(const Rewrite& rewrite, std::span<std::uint64_t> arguments, CUlaunchConfig& room);

 private:
  CUstream stream_for(CUstream named, bool is_per_thread);
  [[nodiscard]] Outcome run_here(const Rewrite& rewrite, std::span<const std::uint64_t> arguments) const;

  Remapping remapping_;
  FindHook find_hook_;
  RealFunction<CUstream> synchronize_{find_hook_("cuStreamSynchronize")};
  RealFunction<CUstream, CUstreamCaptureStatus*> is_capturing_{find_hook_("cuStreamIsCapturing")};
  Substitutes substitutes_;
};

}  // namespace streamjam::inject
