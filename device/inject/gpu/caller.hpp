#pragma once

#include <functional>
#include <optional>

#include "device/inject/core/sites.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/gpu/function.hpp"
#include "device/inject/gpu/process.hpp"
#include "device/inject/gpu/quick_clock.hpp"
#include "device/inject/gpu/recent_handles.hpp"
#include "device/inject/history/steps.hpp"

namespace streamjam::inject {

/// Writes one thread's calls to the trace. A handler describes the call in progress through the members
/// below.
class Caller {
 public:
  Caller(Process& shared, Id thread) : process(shared), calls_(gpu_trace().calls[thread]), thread_(thread) {}

  // The driver may call itself. These are only for the outermost call.
  void enter(const DriverFunction& function, Arguments arguments);
  void leave(CUresult returned, Arguments arguments);
  /// Whether this thread has lately asked about the kernel, which is therefore loaded. It notes this time
  /// too.
  bool has_asked_about(const void* kernel, const Handler& handler);

  void use_stream(CUstream handle);
  /// In a stream that is being captured this is no work, and the call is written as a `capture`.
  void queue(CUstream handle, WorkKind kind);
  void launch(CUstream handle, const void* function);
  /// The call is about to load this kernel, or has loaded it.
  void begin_load(const char* name);
  void end_load(const void* function);
  void wait_for(CUevent handle);
  /// The prober stays away from the stream, or with no_id from all, until the call returns.
  void keep_prober_from(Id stream);

  [[nodiscard]] const DriverFunction& function() const { return *function_; }
  [[nodiscard]] static CUcontext context();
  [[nodiscard]] LiveStream* stream() const {
    return entry.stream == no_id ? nullptr : &process.streams.live(entry.stream);
  }
  /// The capture that the call's stream is part of, or 0.
  [[nodiscard]] std::uint64_t capture() const { return stream() != nullptr ? stream()->capture.load() : 0; }

  Process& process;
  Entry entry;
  /// When this call began. A poll's entry may be older.
  Stamp began = 0;
  /// Set once the call has returned.
  CUresult result = CUDA_SUCCESS;
  /// The event that the call waits for.
  Events::Event event;
  /// Runs whether the call succeeds or fails. Only calls that are seldom made set it.
  std::function<void()> at_return;

 private:
  // What is remembered holds only for the epoch in which it was found.
  struct KnownStream {
    /// Null unless the handle is that of a default stream.
    CUcontext context = nullptr;
    std::uint64_t epoch = 0;
    Id stream = no_id;
  };
  struct KnownKernel {
    std::uint64_t epoch = 0;
    Id domain = 0;
    Id kernel = no_id;
    /// The latest site that launched it, once its first launch is past.
    Id site = no_id;
  };

  using RecentKernels = RecentHandles<KnownKernel, 1024>;

  Id current_domain();
  void look_up_kernel(const void* function, RecentKernels::Place& known);
  void name_kernel(Id kernel);
  void write_entry();
  void note_work();
  void note_dependency_of_call();
  void note_legacy_use(LiveStream& live);
  [[nodiscard]] bool may_hold_its_stream() const;

  ThreadCalls& calls_;
  Id thread_;
  QuickClock clock_;
  const DriverFunction* function_ = nullptr;
  Step step_;
  /// The last entry is of no use once it has returned, so the next call takes its place.
  bool overwrites_last_ = false;
  std::optional<Id> kept_from_prober_;
  /// The kernel that this thread has loaded since its last launch, if that was while the GPU had work.
  const void* just_loaded_ = nullptr;

  CUcontext last_context_ = nullptr;
  std::uint64_t last_context_epoch_ = 0;
  Id last_domain_ = 0;
  RecentHandles<KnownStream, 128> streams_;
  RecentKernels kernels_;
  RecentHandles<KnownKernel, 256> asked_about_;
  RecentHandles<KnownKernel, 256> looked_up_;
};

}  // namespace streamjam::inject
