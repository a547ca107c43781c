// Waits for other threads to get somewhere: joins, barriers, call_once, and the futexes under std::future,
// std::latch, std::atomic::wait and the first use of a local static.

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

#include <bit>

#include "device/inject/waits/holds.hpp"

namespace streamjam::inject {
namespace {

/// What pthread_once is about to run. That function may itself call pthread_once, so it is read at once.
struct OnceCall {
  const pthread_once_t* flag = nullptr;
  void (*function)() = nullptr;
  const void* frame = nullptr;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local OnceCall once_call;

/// The thread that runs the function holds the flag. If the function throws, that hold stays until the flag
/// is next used.
void run_once() {
  const OnceCall call = once_call;
  end_wait();
  if (ThreadRecord* record = record_in_program()) {
    drop_hold(*record, number_of(call.flag));
    add_hold(*record, {"pthread_once", number_of(call.flag), nullptr, WaitKind::once, false}, call.frame);
  }
  call.function();
  if (ThreadRecord* record = record_in_program()) drop_hold(*record, number_of(call.flag));
}

[[gnu::noinline]] int call_for_the_first_time(pthread_once_t* flag, void (*function)()) {
  if (record_in_program() == nullptr) return STREAMJAM_NEXT(pthread_once)(flag, function);
  const OnceCall call{flag, function, __builtin_frame_address(0)};
  return wait_in("pthread_once", {.object = number_of(flag), .kind = WaitKind::once}, [&] {
    once_call = call;
    return STREAMJAM_NEXT(pthread_once)(flag, run_once);
  });
}

/// The thread may not have begun when the join does, so only afterwards is it known which one it was.
template <typename Join>
int join(const char* function, pthread_t thread, bool has_deadline, Join call) {
  const WaitRecord wait{.object = thread, .kind = WaitKind::join, .has_deadline = has_deadline};
  const int result = wait_in(function, wait, call);
  const Id index = result == 0 && record_in_program() != nullptr ? index_of_joined(thread) : no_id;
  if (index == no_id) return result;
  note_wait(function, {.object = index, .kind = WaitKind::join, .has_deadline = has_deadline});
  note_other_thread(DependencyKind::joined_thread, index);
  return result;
}

using SystemCall = long (*)(long, long, long, long, long, long, long);

SystemCall next_system_call() {
  return reinterpret_cast<SystemCall>(Next<"syscall">::address());
}

[[gnu::noinline]] long wait_on_futex(long address, long operation, long value, long timeout, long other,
                                     long bits) {
  const WaitRecord wait{
      .object = static_cast<std::uint64_t>(address), .kind = WaitKind::futex, .has_deadline = timeout != 0};
  return wait_in("futex", wait, [=] {
    return next_system_call()(SYS_futex, address, operation, value, timeout, other, bits);
  });
}

}  // namespace
}  // namespace streamjam::inject

using namespace streamjam::inject;
using streamjam::WaitKind;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.
STREAMJAM_HOOK int pthread_join(pthread_t thread, void** result) {
  return join("pthread_join", thread, false, [=] { return STREAMJAM_NEXT(pthread_join)(thread, result); });
}

STREAMJAM_HOOK int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* until) {
  return join("pthread_timedjoin_np", thread, true,
              [=] { return STREAMJAM_NEXT(pthread_timedjoin_np)(thread, result, until); });
}

STREAMJAM_HOOK int thrd_join(thrd_t thread, int* result) {
  return join("thrd_join", thread, false, [=] { return STREAMJAM_NEXT(thrd_join)(thread, result); });
}

STREAMJAM_HOOK int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  // wait_in takes -1 for a failure, but here it is the result of one of the threads.
  int result = 0;
  wait_in("pthread_barrier_wait", {.object = number_of(barrier), .kind = WaitKind::barrier}, [&] {
    result = STREAMJAM_NEXT(pthread_barrier_wait)(barrier);
    return 0;
  });
  return result;
}

STREAMJAM_HOOK int pthread_once(pthread_once_t* flag, void (*function)()) {
  constexpr int is_done = 2;
  return (streamjam::load(*flag) & is_done) != 0 ? 0 : call_for_the_first_time(flag, function);
}

// This is syscall(), which passes all six arguments on, whatever the call. It must end in a tail call, since
// a new thread or a child of vfork may return from it.
STREAMJAM_HOOK long streamjam_system_call(long number, long first, long second, long third, long fourth,
                                          long fifth, long sixth) asm("syscall");
long streamjam_system_call(long number, long first, long second, long third, long fourth, long fifth,
                           long sixth) {
  const int operation = static_cast<int>(second) & FUTEX_CMD_MASK;
  if (number == SYS_futex && (operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET))
    return wait_on_futex(first, second, third, fourth, fifth, sixth);
  if (number == SYS_futex && (operation == FUTEX_WAKE || operation == FUTEX_WAKE_BITSET))
    note_wake("futex wake", WaitKind::futex, std::bit_cast<const void*>(first));
  return next_system_call()(number, first, second, third, fourth, fifth, sixth);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
