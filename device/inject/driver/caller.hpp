#pragma once

#include <cupti.h>

#include <functional>
#include <optional>

#include "device/inject/driver/process.hpp"
#include "device/inject/core/sites.hpp"

namespace streamjam::inject {

class Caller;

/// How to follow one function of the driver. Both steps get its parameters, and either may be null.
struct Handler {
  using Step = void (*)(Caller&, const void* parameters);

  Call call = Call::allocate;
  /// Describes the call, before it is journalled.
  Step before = nullptr;
  /// Runs only if the call succeeded.
  Step after = nullptr;
  /// The function's name, as an offset into the journal's text.
  std::uint32_t name = 0;
  /// In this build of the function, stream 0 is the per-thread stream.
  bool is_per_thread = false;
};

/// Journals one thread's calls. A call in progress is described by its handler through the members below.
class Caller {
 public:
  Caller(Process& shared, ThreadRecord& record, Id thread)
      : process(shared), record_(record), thread_(thread) {}

  void enter(const Handler& handler, const CUpti_CallbackData& data);
  void leave(const Handler& handler, const CUpti_CallbackData& data);

  void use_stream(CUstream handle);
  /// In a stream that is being captured this is no work, and the call is journalled as a `capture`.
  void queue(CUstream handle, WorkKind kind);
  void launch(CUstream handle, const void* function, Shape shape);
  void wait_for(CUevent handle);
  /// The prober stays away from the stream, or with no_id from all, until the call returns.
  void keep_prober_from(Id stream);

  [[nodiscard]] CUcontext context() const { return data_->context; }
  /// Once the call has returned.
  [[nodiscard]] CUresult result() const { return *static_cast<const CUresult*>(data_->functionReturnValue); }
  [[nodiscard]] LiveStream* stream() const {
    return entry.stream == no_id ? nullptr : &process.streams.live(entry.stream);
  }

  Process& process;
  Entry entry;
  /// When this call began. A poll's entry may be older.
  Stamp began = 0;
  /// The event that the call waits for.
  Events::Event event;
  /// Runs if the call fails.
  std::function<void()> undo;

 private:
  struct KnownKernel {
    const char* name = nullptr;
    Id kernel = no_id;
  };

  void refresh_caches();
  void write_entry();
  void note_work();
  void note_legacy_use(LiveStream& live);
  [[nodiscard]] bool may_hold_its_stream() const;
  [[nodiscard]] Site* site() const;

  ThreadRecord& record_;
  Id thread_;
  const Handler* handler_ = nullptr;
  const CUpti_CallbackData* data_ = nullptr;
  /// The driver may call itself. Only the outermost call counts.
  int depth_ = 0;
  /// The last entry is of no use once it has returned, so the next call takes its place.
  bool overwrites_last_ = false;
  std::optional<Id> kept_from_prober_;

  SiteCache sites_;
  // These hold for one context, and one epoch of the streams.
  CUcontext cached_context_ = nullptr;
  std::uint64_t cached_epoch_ = never;
  Id domain_ = 0;
  std::unordered_map<CUstream, Id> streams_;
  std::unordered_map<const void*, KnownKernel> kernels_;
};

}  // namespace streamjam::inject
