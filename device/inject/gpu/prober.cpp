#include "device/inject/gpu/prober.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/gpu/refusals.hpp"

namespace streamjam::inject {
namespace {

using namespace std::chrono_literals;

[[gnu::tls_model("initial-exec")]] constinit thread_local bool is_prober = false;

/// Returns whether it came true in time.
template <typename Condition>
bool wait_until(Condition is_true, Duration patience) {
  for (const auto start = Clock::now(); !is_true();) {
    const auto waited = Clock::now() - start;
    if (waited > patience) return false;
    if (waited > 20us) std::this_thread::sleep_for(20us);
  }
  return true;
}

/// The GPU is that of the current context.
void describe_gpu() {
  CUdevice device = 0;
  real_driver.get_device(&device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    real_driver.get_device_attribute(&value, which, device);
    return static_cast<std::uint64_t>(value);
  };
  gpu_trace().limits = {attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                        attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                        attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                        attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                        attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
  std::array<char, 256> name{};
  real_driver.get_device_name(name.data(), name.size() - 1, device);
  store(gpu_trace().gpu, add_text(name.data()));
}

}  // namespace

void Prober::start() {
  const std::scoped_lock lock(mutex_);
  if (thread_ || is_barred_for_good_) return;
  is_stopping_ = false;
  // The new thread inherits this mask, and so takes none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto run = [](void* prober) -> void* {
    static_cast<Prober*>(prober)->serve();
    return nullptr;
  };
  pthread_t thread{};
  if (STREAMJAM_NEXT(pthread_create)(&thread, nullptr, run, this) == 0) {
    thread_ = thread;
  } else {
    report_problem("it has no room for the thread that asks CUDA what has finished");
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Prober::stop() {
  const std::scoped_lock lock(mutex_);
  if (!thread_) return;
  is_stopping_ = true;
  ++std::atomic_ref(gpu_trace().questions);
  syscall(SYS_futex, &gpu_trace().questions, FUTEX_WAKE, 1);
  const pthread_t thread = *thread_;
  if (wait_until([&] { return pthread_tryjoin_np(thread, nullptr) == 0; }, 250ms)) thread_.reset();
}

void Prober::keep_out_for_good() {
  if (!is_barred_for_good_.exchange(true)) keep_out(no_id);
}

bool Prober::is_this_thread() {
  return is_prober;
}

void Prober::keep_out(Id stream) {
  ++(stream == no_id ? bars_ : streams_.live(stream).users);
  const auto is_clear = [&] {
    const Id asked = asking_;
    return asked == no_id || is_lost_ || (stream != no_id && !touches(asked, stream));
  };
  if (!is_clear() && !wait_until(is_clear, 1s)) is_lost_ = true;
}

void Prober::let_in(Id stream) {
  --(stream == no_id ? bars_ : streams_.live(stream).users);
}

void Prober::serve() {
  is_prober = true;
  this_thread = {.is_inside = true, .is_ignored = true};
  pthread_setname_np(pthread_self(), "streamjam");
  std::uint32_t answered = 0;
  for (bool is_last = false; !is_last;) {
    while (load(gpu_trace().questions) == answered)
      syscall(SYS_futex, &gpu_trace().questions, FUTEX_WAIT, answered, nullptr);
    answered = load(gpu_trace().questions);
    is_last = is_stopping_;
    ask_all();
  }
}

void Prober::ask_all() {
  const Stamp began = stamp_now();
  const Id count = gpu_trace().streams.size();
  // A per-thread stream has no handle for another thread, but its legacy stream answers for it.
  std::array<bool, std::tuple_size_v<decltype(GpuTrace::streams.records)>> is_wanted{};
  for (Id stream = 0; stream < count; ++stream) {
    const LiveStream& live = streams_.live(stream);
    if (!Streams::has_pending(stream) && load(gpu_trace().gpu) != 0) continue;
    const bool can_answer = live.is_alive && live.handle != CU_STREAM_PER_THREAD;
    if (const Id asked = can_answer ? stream : live.legacy; asked != no_id) is_wanted[asked] = true;
  }
  // The legacy stream is the likeliest to block, so it goes last.
  for (const bool is_legacy : {false, true}) {
    for (Id stream = 0; stream < count; ++stream) {
      if (is_wanted[stream] && (streams_.live(stream).handle == CU_STREAM_LEGACY) == is_legacy) ask(stream);
    }
  }
  store(gpu_trace().asked, began);
}

bool Prober::touches(Id queried, Id other) const {
  return queried == other || streams_.live(other).legacy == queried;
}

bool Prober::may_ask(Id stream) const {
  for (Id other = 0; other < gpu_trace().streams.size(); ++other) {
    if (touches(stream, other) && streams_.live(other).users > 0) return false;
  }
  return bars_ == 0 && streams_.live(stream).is_alive && streams_.live(stream).handle != CU_STREAM_PER_THREAD;
}

void Prober::ask(Id stream) {
  asking_ = stream;
  if (may_ask(stream)) {
    const LiveStream& live = streams_.live(stream);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    real_driver.exchange_capture_mode(&mode);
    real_driver.set_context(live.context);
    if (load(gpu_trace().gpu) == 0) describe_gpu();
    const Stamp asked = stamp_now();
    const CUresult answer = real_driver.query_stream(live.handle);
    if (answer == CUDA_SUCCESS) streams_.finish(stream, asked);
    if (answer == CUDA_ERROR_NOT_READY) store(Streams::record(stream).facts.busy_at, asked);
    if (is_gpu_error(answer)) note_gpu_error(answer, no_id);
    real_driver.set_context(nullptr);
  }
  asking_ = no_id;
  is_lost_ = false;
}

}  // namespace streamjam::inject
