// Hangs in which every wait is for a lock with a known holder.

#include <threads.h>

#include <condition_variable>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

struct InheritingMutex {
  InheritingMutex() {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&mutex, &attributes);
  }
  void lock() { pthread_mutex_lock(&mutex); }
  void unlock() { pthread_mutex_unlock(&mutex); }
  pthread_mutex_t mutex{};
};

struct C11Mutex {
  C11Mutex() { mtx_init(&mutex, mtx_plain); }
  void lock() { mtx_lock(&mutex); }
  void unlock() { mtx_unlock(&mutex); }
  mtx_t mutex{};
};

struct SpinLock {
  SpinLock() { pthread_spin_init(&word, PTHREAD_PROCESS_PRIVATE); }
  void lock() { pthread_spin_lock(&word); }
  void unlock() { pthread_spin_unlock(&word); }
  pthread_spinlock_t word{};
};

template <typename Lock>
void opposite_orders(bool is_fixed) {
  Lock accounts;
  Lock ledger;
  Meeting both_hold_one(is_fixed ? 1 : 2);
  auto auditor = start("auditor", [&] {
    const std::scoped_lock first(is_fixed ? accounts : ledger);
    both_hold_one.attend();
    const std::scoped_lock second(is_fixed ? ledger : accounts);  // opposite-orders
  });
  {
    const std::scoped_lock first(accounts);
    both_hold_one.attend();
    const std::scoped_lock second(ledger);  // opposite-orders
  }
  auditor.join();
}

void closed_descriptors(bool is_fixed) {
  for (int descriptor = 3; descriptor < 1024; ++descriptor) close(descriptor);
  opposite_orders<std::mutex>(is_fixed);
}

void upgrade(bool is_fixed) {
  std::shared_mutex cache;
  std::shared_lock reading(cache);
  if (is_fixed) reading.unlock();
  const std::scoped_lock writing(cache);  // upgrade
}

void self_lock(bool is_fixed) {
  std::mutex state;
  std::unique_lock outer(state);
  if (is_fixed) outer.unlock();
  const std::scoped_lock inner(state);  // self-lock
}

/// The waiter keeps `outer` while it waits, and cannot leave its wait until it has `inner` again.
template <bool TimesOut>
void relock(bool is_fixed) {
  std::mutex outer;
  std::mutex inner;
  std::condition_variable changed;
  std::atomic<bool> is_ready = false;
  Meeting waiter_has_both(2);
  auto waiter = start("waiter", [&] {
    const std::scoped_lock kept(outer);
    std::unique_lock lent(inner);
    waiter_has_both.attend();
    while (!is_ready && TimesOut) changed.wait_for(lent, std::chrono::milliseconds(50));  // relock-timed
    while (!is_ready) changed.wait(lent);                                                 // relock-signalled
  });
  waiter_has_both.attend();
  {
    std::unique_lock first(inner);
    is_ready = true;
    if (!TimesOut) changed.notify_one();
    if (is_fixed) first.unlock();
    const std::scoped_lock second(outer);  // relock
  }
  waiter.join();
}

void once_cycle(bool is_fixed) {
  std::once_flag config;
  std::once_flag logger;
  Meeting both_have_begun(2);
  auto other = start("other", [&] {
    std::call_once(logger, [&] {
      both_have_begun.attend();
      if (!is_fixed) std::call_once(config, [] {});  // once
      keep_frame();
    });
  });
  std::call_once(config, [&] {
    both_have_begun.attend();
    std::call_once(logger, [] {});  // once
    keep_frame();
  });
  other.join();
}

int first_static(Meeting& both_have_begun);

int second_static(Meeting& both_have_begun, bool needs_first) {
  static const int value = [&] {
    both_have_begun.attend();
    return needs_first ? first_static(both_have_begun) : 1;
  }();  // static
  return value;
}

int first_static(Meeting& both_have_begun) {
  static const int value = [&] {
    both_have_begun.attend();
    return second_static(both_have_begun, false);
  }();  // static
  return value;
}

void static_cycle(bool is_fixed) {
  Meeting both_have_begun(2);
  auto other = start("other", [&] { second_static(both_have_begun, !is_fixed); });
  first_static(both_have_begun);
  other.join();
}

void ring_of_threads(bool is_fixed) {
  constexpr std::size_t count = 3000;
  std::vector<std::mutex> forks(count);
  pthread_barrier_t all_hold_one;
  pthread_barrier_init(&all_hold_one, nullptr, count);
  std::vector<std::thread> diners;
  diners.reserve(count);
  for (std::size_t seat = 0; seat < count; ++seat) {
    diners.push_back(start("diner", [&, seat] {
      const std::scoped_lock left(forks[seat]);
      pthread_barrier_wait(&all_hold_one);
      if (is_fixed && seat == 0) return;
      const std::scoped_lock right(forks[(seat + 1) % count]);  // many-threads
    }));
  }
  for (std::thread& diner : diners) diner.join();
}

}  // namespace

Cases hangs_in_locks() {
  return {{"mutexes", opposite_orders<std::mutex>},
          {"recursive", opposite_orders<std::recursive_mutex>},
          {"priority-inherit", opposite_orders<InheritingMutex>},
          {"timed-mutexes", opposite_orders<std::timed_mutex>},
          {"c11", opposite_orders<C11Mutex>},
          {"spin-locks", opposite_orders<SpinLock>},
          {"two-writers", opposite_orders<std::shared_mutex>},
          {"closed-descriptors", closed_descriptors},
          {"upgrade", upgrade},
          {"self-lock", self_lock},
          {"relock-signalled", relock<false>},
          {"relock-timed", relock<true>},
          {"once", once_cycle},
          {"static", static_cycle},
          {"many-threads", ring_of_threads}};
}

}  // namespace host_cases
