#pragma once

#include "device/inject/driver/streams.hpp"

namespace streamjam::inject {

/// Asks CUDA which streams are busy, from a thread of its own that nothing waits for without a limit.
///
/// A query spoils a capture, crashes on a stream that is going away, and blocks on a stream whose caller is
/// blocked. So such calls keep the prober out, and first let a query that is under way return.
class Prober {
 public:
  /// `driver` is libcuda's handle. Throws std::runtime_error if it lacks a function.
  Prober(Streams& streams, void* driver);

  /// Answers each byte from the socket with a round of queries, until stop() or the socket's end.
  void start(const WatcherSocket& link);
  /// Has a last round made, and waits a moment for it.
  void stop();

  // Each of these lasts until its counterpart. With no_id they cover every stream.
  void keep_out(Id stream);
  void let_in(Id stream);
  void keep_out_for_good();

  static bool is_this_thread();

  /// "CUDA_ERROR_INVALID_VALUE".
  [[nodiscard]] const char* name_of(CUresult error) const;
  [[nodiscard]] const void* address_in_driver() const { return reinterpret_cast<const void*>(query_); }

 private:
  void serve();
  void describe_gpu(CUcontext context) const;
  void ask_all();
  void ask(Id stream);
  [[nodiscard]] bool may_ask(Id stream) const;
  /// Whether a query of `queried` takes the lock of `other`.
  [[nodiscard]] bool touches(Id queried, Id other) const;

  Streams& streams_;
  decltype(&cuStreamQuery) query_ = nullptr;
  decltype(&cuCtxSetCurrent) set_context_ = nullptr;
  decltype(&cuCtxGetDevice) get_device_ = nullptr;
  decltype(&cuDeviceGetName) get_name_ = nullptr;
  decltype(&cuDeviceGetAttribute) get_attribute_ = nullptr;
  decltype(&cuThreadExchangeStreamCaptureMode) set_capture_mode_ = nullptr;
  decltype(&cuGetErrorName) get_error_name_ = nullptr;
  WatcherSocket link_;

  std::atomic<Id> asking_ = no_id;
  /// The query under way has outlasted a caller's patience, so no other waits for it.
  std::atomic<bool> is_lost_ = false;
  std::atomic<bool> has_stopped_ = false;
  std::atomic<bool> is_barred_for_good_ = false;
  std::atomic<int> bars_ = 0;
};

}  // namespace streamjam::inject
