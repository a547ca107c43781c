#include "device/inject/driver/prober.hpp"

#include <pthread.h>
#include <sys/socket.h>

#include <csignal>
#include <thread>

#include "device/inject/driver/symbol.hpp"
#include "device/inject/core/threads.hpp"

namespace streamjam::inject {
namespace {

using namespace std::chrono_literals;

[[gnu::tls_model("initial-exec")]] thread_local bool is_prober = false;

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

}  // namespace

Prober::Prober(Streams& streams, void* driver) : streams_(streams) {
  find_symbol(query_, driver, "cuStreamQuery");
  find_symbol(set_context_, driver, "cuCtxSetCurrent");
  find_symbol(get_device_, driver, "cuCtxGetDevice");
  find_symbol(get_name_, driver, "cuDeviceGetName");
  find_symbol(get_attribute_, driver, "cuDeviceGetAttribute");
  find_symbol(set_capture_mode_, driver, "cuThreadExchangeStreamCaptureMode");
  find_symbol(get_error_name_, driver, "cuGetErrorName");
}

void Prober::start(const WatcherSocket& link) {
  link_ = link;
  // The new thread inherits this mask, and so takes none of the program's signals.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const auto run = [](void* prober) -> void* {
    static_cast<Prober*>(prober)->serve();
    return nullptr;
  };
  has_stopped_ = pthread_create(&thread, nullptr, run, this) != 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (!has_stopped_) pthread_detach(thread);
}

void Prober::stop() {
  if (const int link = link_.get(); link >= 0) shutdown(link, SHUT_RD);
  wait_until([&] { return has_stopped_.load(); }, 250ms);
  keep_out_for_good();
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

const char* Prober::name_of(CUresult error) const {
  const char* name = nullptr;
  return get_error_name_(error, &name) == CUDA_SUCCESS ? name : "an unknown error";
}

void Prober::serve() {
  is_prober = true;
  this_thread = {.is_inside = true, .is_ignored = true};
  pthread_setname_np(pthread_self(), "streamjam");
  for (bool goes_on = true; goes_on;) {
    std::array<char, 256> requests{};
    const int link = link_.get();
    if (link < 0) {
      report_problem("it closed the descriptor that leads to streamjam");
      break;
    }
    const auto received = recv(link, requests.data(), requests.size(), 0);
    goes_on = received > 0 || (received < 0 && errno == EINTR);
    ask_all();
  }
  has_stopped_ = true;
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
    set_capture_mode_(&mode);
    set_context_(live.context);
    if (load(gpu_trace().gpu) == 0) describe_gpu(live.context);
    const Stamp asked = stamp_now();
    const CUresult answer = query_(live.handle);
    if (answer == CUDA_SUCCESS) streams_.finish(stream, asked);
    if (answer == CUDA_ERROR_NOT_READY) store(Streams::record(stream).facts.busy_at, asked);
    set_context_(nullptr);
  }
  asking_ = no_id;
  is_lost_ = false;
}

void Prober::describe_gpu(CUcontext context) const {
  CUdevice device = 0;
  if (context != nullptr) get_device_(&device);
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    get_attribute_(&value, which, device);
    return static_cast<std::uint64_t>(value);
  };
  gpu_trace().limits = {attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
                      attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
                      attribute(CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK)};
  std::array<char, 256> name{};
  get_name_(name.data(), name.size() - 1, device);
  store(gpu_trace().gpu, add_text(name.data()));
}

}  // namespace streamjam::inject
