#include "device/inject/gpu/process.hpp"

#include <cstdlib>

#include "common/driver/environment.hpp"
#include "device/inject/core/attach.hpp"
#include "device/inject/gpu/caller.hpp"

namespace streamjam::inject {
namespace {

/// Never destroyed: other threads may call CUDA while the process exits.
constinit std::atomic<Process*> the_process;

void note_exit() {
  Process* process = followed_process();
  if (process == nullptr) return;
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  store(trace().exited, stamp_now());
  process->prober.stop();
  process->prober.keep_out_for_good();
  this_thread.is_inside = was_inside;
}

void end_caller(bool is_last) {
  Process* process = followed_process();
  if (process == nullptr) return;
  const std::unique_ptr<Caller> caller(std::exchange(this_thread.caller, nullptr));
  if (caller) process->streams.remove_of_thread(this_thread.index);
  if (is_last) process->prober.stop();
}

}  // namespace

void follow_process() {
  if (!attach_gpu_trace()) return;
  auto process = std::make_unique<Process>();
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver has just read it too.
  const char* blocking = std::getenv(std::string(variable::launch_blocking).c_str());
  process->launches_block = blocking != nullptr && *blocking == '1';
  process->prober.start();
  the_process = process.release();
  on_thread_end(end_caller);
  std::atexit(note_exit);
}

Process* followed_process() {
  return attached_gpu_trace.load(std::memory_order_relaxed) != nullptr ? the_process.load() : nullptr;
}

Caller* first_caller() {
  Process* process = followed_process();
  if (process == nullptr) return nullptr;
  const ThreadRecord* record = this_thread.is_ignored ? nullptr : thread_record();
  if (record == nullptr) {
    process->miss_a_call();
    return nullptr;
  }
  this_thread.caller = std::make_unique<Caller>(*process, this_thread.index).release();
  // Without preloading, only threads that call CUDA are known, so the last of them may have ended before.
  if (!record->is_helper) process->prober.start();
  return this_thread.caller;
}

void give_up_on_this_thread() {
  this_thread.is_ignored = true;
  if (Process* process = followed_process()) process->miss_a_call();
  report_problem("it ran out of memory, and a thread is not followed");
}

}  // namespace streamjam::inject
