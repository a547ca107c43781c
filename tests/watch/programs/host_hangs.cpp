// Usage: host-hangs CASE [fixed]
// Hangs that need no GPU, each with a healthy twin. A line that a report must show ends with a comment that
// the test names. This file has the hangs that come from the start or the end of a process or a thread.

#include <semaphore.h>
#include <sys/wait.h>

#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <mutex>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

void ended_owner(bool is_fixed) {
  std::mutex state;
  start("careless", [&] {
    state.lock();  // ended-owner
    if (is_fixed) state.unlock();
  }).join();
  const std::scoped_lock lock(state);  // ended-owner
}

/// The child has a copy of the locked mutex, but not of the thread that would unlock it.
void lock_across_fork(bool is_fixed) {
  std::mutex log;
  Meeting is_locked(2);
  Meeting has_forked(is_fixed ? 1 : 2);
  auto logger = start("logger", [&] {
    const std::scoped_lock lock(log);
    is_locked.attend();
    has_forked.attend();
  });
  is_locked.attend();
  if (is_fixed) logger.join();
  const pid_t child = fork();  // lock-across-fork
  if (child == 0) {
    limit_life();
    log.lock();  // lock-across-fork
    _exit(0);
  }
  has_forked.attend();
  if (!is_fixed) logger.join();
  waitpid(child, nullptr, 0);
}

void hung_child(bool is_fixed) {
  const pid_t child = fork();
  if (child == 0) {
    limit_life();
    std::mutex state;
    state.lock();
    if (!is_fixed) state.lock();  // hung-child
    _exit(0);
  }
  waitpid(child, nullptr, 0);
}

/// A thread that waits until it is told to stop.
struct Service {
  /// Returns once the thread is in its wait.
  std::thread begin() {
    auto thread = start("service", [this] {
      std::unique_lock lock(mutex);
      has_mutex.attend();
      changed.wait(lock, [this] { return is_stopping; });  // service
    });
    has_mutex.attend();
    const std::scoped_lock lock(mutex);
    return thread;
  }

  void stop() {
    const std::scoped_lock lock(mutex);
    is_stopping = true;
    changed.notify_all();
  }

  std::mutex mutex;
  std::condition_variable changed;
  bool is_stopping = false;
  Meeting has_mutex{2};
};

struct JoinedAtExit {
  ~JoinedAtExit() {
    thread.join();  // join-at-exit
  }
  mutable std::thread thread;
};

// NOLINTBEGIN(concurrency-mt-unsafe): to exit while a thread runs is the mistake that these make.
void join_at_exit(bool is_fixed) {
  static Service service;
  static const JoinedAtExit joined{service.begin()};
  if (is_fixed) service.stop();
  std::puts("done");
  std::exit(0);  // join-at-exit
}

void destroy_at_exit(bool is_fixed) {
  static Service service;
  auto thread = service.begin();
  if (is_fixed) {
    service.stop();
    thread.join();
  }
  std::puts("done");
  std::exit(0);  // destroy-at-exit
}
// NOLINTEND(concurrency-mt-unsafe)

void main_thread_exit(bool is_fixed) {
  static Service service;
  service.begin().detach();
  if (is_fixed) service.stop();
  std::puts("done");
  pthread_exit(nullptr);  // main-thread-exit
}

/// A poller could still wake the other two, so this is no stall.
void looks_idle(bool /*is_fixed*/) {
  static Service service;
  service.begin().detach();
  start("poller", [] {
    for (const volatile bool is_ready = false; !is_ready;) keep_frame();  // poller
  }).detach();
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  std::puts("ready");
  std::fflush(stdout);
  char byte = 0;
  if (read(ends[0], &byte, 1) == 1) std::puts("woken");  // looks-idle
}

/// Two busy threads, which are nearly always found waiting for each other at the same lines.
void ping_pong(bool /*is_fixed*/) {
  static std::array<sem_t, 2> turns;
  for (sem_t& turn : turns) sem_init(&turn, 0, 0);
  start("partner", [] {
    while (sem_wait(&turns.front()) == 0) sem_post(&turns.back());
  }).detach();
  while (sem_post(&turns.front()) == 0) sem_wait(&turns.back());
}

void crash(bool /*is_fixed*/) {
  static Service service;
  service.begin().detach();
  std::raise(SIGSEGV);  // crash
  keep_frame();
}

}  // namespace
}  // namespace host_cases

int main(int count, char** arguments) {
  using namespace host_cases;
  Cases cases{{"ended-owner", ended_owner},
              {"lock-across-fork", lock_across_fork},
              {"hung-child", hung_child},
              {"join-at-exit", join_at_exit},
              {"destroy-at-exit", destroy_at_exit},
              {"main-thread-exit", main_thread_exit},
              {"looks-idle", looks_idle},
              {"ping-pong", ping_pong},
              {"crash", crash}};
  cases.merge(hangs_in_locks());
  cases.merge(hangs_in_waits());
  return run_case(count, arguments, cases);
}
