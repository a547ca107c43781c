#pragma once

#include <map>
#include <mutex>

#include "device/inject/core/trace_writer.hpp"
#include "device/inject/gpu/real_driver.hpp"

namespace streamjam::inject {

/// The side of a stream that stays in the process.
struct alignas(64) LiveStream {
  /// CU_STREAM_LEGACY and CU_STREAM_PER_THREAD stand for themselves.
  CUstream handle = nullptr;
  CUcontext context = nullptr;
  GreenContext green = nullptr;
  /// The legacy stream of its context, if that orders against it.
  Id legacy = no_id;
  std::atomic<bool> is_alive = false;
  /// The capture that it is part of, or 0.
  std::atomic<std::uint64_t> capture = 0;
  /// Calls under way that a query must not overlap.
  std::atomic<int> users = 0;
  /// When its latest host function was queued.
  std::atomic<Stamp> last_callback = 0;
  /// For a legacy stream: a blocking stream has been given work since this one last was.
  std::atomic<bool> has_neighbours_work = false;
};

/// Knows which real stream a handle means.
class Streams {  // NOLINT(clang-analyzer-optin.performance.Padding): every call reads the epoch's line.
 public:
  void add_primary_context(CUcontext context, CUdevice device);
  void add_green_context(GreenContext green, CUdevice device);
  void add_context_of(GreenContext green, CUcontext context);
  /// A context that is not known yet is taken to be on the current GPU.
  Id domain_of(CUcontext context);

  /// `green` may be null. Without room in the trace, the stream is not followed.
  void add(CUstream handle, CUcontext context, GreenContext green, StreamFacts facts);
  /// `handle` is a stream, CU_STREAM_LEGACY or CU_STREAM_PER_THREAD. Returns no_id if it is not followed.
  Id find(CUstream handle, CUcontext context, Id thread);

  void remove(Id stream);
  void remove_of_thread(Id thread);
  void remove_of(CUcontext context);
  /// A primary context keeps its handle when it ends.
  void remove_of_primary_context(CUdevice device);
  void remove_of(GreenContext green);
  /// Changes whenever a handle may have come to mean another stream.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }

  static bool is_default(CUstream handle) {
    return handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
  }
  LiveStream& live(Id stream) { return live_[stream]; }
  static StreamRecord& record(Id stream) { return gpu_trace().streams.records[stream]; }
  /// Whether the stream's `depth`-th latest work is not known to have finished.
  static bool has_pending(Id stream, std::uint64_t depth = 1);
  static bool has_any_pending(Id domain);

  /// Notes that the stream's work up to `time` has finished, and with it all that a legacy stream waits for.
  void finish(Id stream, Stamp time);
  void finish_context(CUcontext context, Stamp time);

 private:
  struct Context {
    Id domain = 0;
    CUdevice device = 0;
    GreenContext green = nullptr;
  };
  /// A default stream's key holds its context, and a per-thread stream's its thread.
  using Key = std::tuple<CUstream, CUcontext, Id>;

  Context& context_of(CUcontext context);
  Id find_locked(const Key& key);
  Id add_locked(const Key& key, CUcontext context, GreenContext green, StreamFacts facts);
  Id free_slot();
  template <typename Predicate>
  void remove_if(Predicate is_gone);
  template <typename Predicate>
  void end_with_work(Predicate is_gone);

  std::mutex mutex_;
  std::map<CUcontext, Context> contexts_;
  std::map<GreenContext, Id> green_domains_;
  std::map<Key, Id> streams_;
  std::array<LiveStream, std::tuple_size_v<decltype(GpuTrace::streams.records)>> live_;
  /// The domains before it are the devices' primary contexts.
  Id next_domain_ = 1024;
  std::uint32_t next_number_ = 1;
  alignas(64) std::atomic<std::uint64_t> epoch_ = 0;
};

}  // namespace streamjam::inject
