#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

#include "common/base/index.hpp"

// A program that was built with ThreadSanitizer has these. It cannot see the stand-in's atomic operations.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the names are its own.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// These use futexes directly. With the C library's locks, `watch` would take the stand-in's for the program's
// own, and a thread could be cancelled in the middle of a call.
namespace streamjam::stand_in {

class FutexLock {
 public:
  void lock() {
    if (std::uint32_t expected = free; !state_.compare_exchange_strong(expected, held)) {
      while (state_.exchange(contended) != free)
        syscall(SYS_futex, &state_, FUTEX_WAIT_PRIVATE, contended, nullptr);
    }
    if (__tsan_acquire != nullptr) __tsan_acquire(this);
  }

  void unlock() {
    if (__tsan_release != nullptr) __tsan_release(this);
    if (state_.exchange(free) == contended) syscall(SYS_futex, &state_, FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  static constexpr std::uint32_t free = 0;
  static constexpr std::uint32_t held = 1;
  static constexpr std::uint32_t contended = 2;

  std::atomic<std::uint32_t> state_ = free;
};

/// A condition variable. Its users must all hold one lock.
class Bell {
 public:
  /// It may return early.
  void wait(FutexLock& lock, Clock::time_point until = Clock::time_point::max()) {
    const std::uint32_t heard = rings_;
    const auto end = Duration(until.time_since_epoch()).count();
    const timespec deadline{end / std::nano::den, end % std::nano::den};
    ++listeners_;
    lock.unlock();
    syscall(SYS_futex, &rings_, FUTEX_WAIT_BITSET_PRIVATE, heard,
            until == Clock::time_point::max() ? nullptr : &deadline, nullptr, FUTEX_BITSET_MATCH_ANY);
    lock.lock();
    --listeners_;
  }

  /// Wakes one thread, if any waits.
  void ring() {
    if (listeners_ == 0) return;
    ++rings_;
    syscall(SYS_futex, &rings_, FUTEX_WAKE_PRIVATE, 1);
  }

 private:
  std::atomic<std::uint32_t> rings_ = 0;
  std::uint32_t listeners_ = 0;
};

}  // namespace streamjam::stand_in
