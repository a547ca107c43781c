#pragma once

#include <pthread.h>

#include <optional>

#include "device/inject/gpu/streams.hpp"

namespace streamjam::inject {

/// Asks CUDA which streams are busy, from a thread of its own that nothing waits for without a limit.
///
/// A query spoils a capture, crashes on a stream that is going away, and blocks on a stream whose caller is
/// blocked. So such calls keep the prober out, and first let a query that is under way return.
class Prober {
 public:
  explicit Prober(Streams& streams) : streams_(streams) {}

  /// From now on each rise of GpuTrace::questions brings a round of queries. It may have been started
  /// already.
  void start();
  /// Has a last round made, and waits a moment for the thread to end.
  void stop();

  // Each of these lasts until its counterpart. With no_id they cover every stream.
  void keep_out(Id stream);
  void let_in(Id stream);
  void keep_out_for_good();

  static bool is_this_thread();

 private:
  void serve();
  void ask_all();
  void ask(Id stream);
  [[nodiscard]] bool may_ask(Id stream) const;
  /// Whether a query of `queried` takes the lock of `other`.
  [[nodiscard]] bool touches(Id queried, Id other) const;

  Streams& streams_;
  /// Guards `thread_`.
  std::mutex mutex_;
  std::optional<pthread_t> thread_;

  std::atomic<Id> asking_ = no_id;
  /// The query under way has outlasted a caller's patience, so no other waits for it.
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::atomic<bool> is_barred_for_good_ = false;
  std::atomic<int> bars_ = 0;
};

}  // namespace streamjam::inject
