// Usage: ordinary CASE
// Healthy programs that lean on details of the C library. Each prints what it sees, which `watch` must not
// change.

#include <sched.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <mutex>
#include <vector>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

/// Longer than the tests' timeout.
constexpr useconds_t idle_time = 600'000;

struct Mutex {
  Mutex(int (*set)(pthread_mutexattr_t*, int), int value) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    set(&attributes, value);
    pthread_mutex_init(&handle, &attributes);
  }
  void lock() { std::printf("lock %d\n", pthread_mutex_lock(&handle)); }
  void try_lock() { std::printf("trylock %d\n", pthread_mutex_trylock(&handle)); }
  void unlock() { std::printf("unlock %d\n", pthread_mutex_unlock(&handle)); }
  pthread_mutex_t handle{};
};

void unlocked_by_another(bool /*is_fixed*/) {
  Mutex turn(pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL);
  turn.lock();
  auto releaser = start("releaser", [&] {
    usleep(idle_time);
    pthread_mutex_unlock(&turn.handle);
  });
  turn.lock();
  releaser.join();
}

void return_values(bool /*is_fixed*/) {
  errno = EDOM;
  Mutex checked(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
  Mutex recursive(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
  for (Mutex* mutex : {&checked, &recursive}) {
    mutex->unlock();
    mutex->lock();
    mutex->lock();
    mutex->try_lock();
    start("stranger", [&] {
      mutex->unlock();
      const timespec past{};
      std::printf("timedlock %d\n", pthread_mutex_timedlock(&mutex->handle, &past));
    }).join();
    mutex->unlock();
  }
  Mutex robust(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
  start("owner", [&] { robust.lock(); }).join();
  robust.lock();
  robust.unlock();
  robust.lock();
  pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
  pthread_rwlock_wrlock(&table);
  std::printf("wrlock %d\n", pthread_rwlock_wrlock(&table));
  std::printf("rdlock %d\n", pthread_rwlock_rdlock(&table));
  std::printf("join %d\n", pthread_join(pthread_self(), nullptr));
  std::printf("errno %d\n", errno);
}

void show_priority() {
  sched_param now{};
  sched_getparam(0, &now);
  std::printf("priority %d\n", now.sched_priority);
}

/// A thread has the mutex's priority only while it holds it, whether or not it had to wait.
void priority_ceiling(bool /*is_fixed*/) {
  const sched_param lowest{.sched_priority = 1};
  if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest) != 0) {
    std::puts("not permitted");
    return;
  }
  Mutex mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_PROTECT);
  int before = 0;
  pthread_mutex_setprioceiling(&mutex.handle, 10, &before);
  mutex.lock();
  auto waiter = start("waiter", [&] {
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &lowest);
    pthread_mutex_lock(&mutex.handle);
    show_priority();
    pthread_mutex_unlock(&mutex.handle);
    show_priority();
  });
  usleep(50'000);
  pthread_mutex_unlock(&mutex.handle);
  waiter.join();
  show_priority();
}

void signal_settings(bool /*is_fixed*/) {
  for (int number = 1; number < SIGSYS; ++number) {
    struct sigaction action{};
    const int result = sigaction(number, nullptr, &action);
    std::printf("%d: %d, default %d, flags %x\n", number, result,
                static_cast<int>(action.sa_handler == SIG_DFL),
                action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_RESETHAND));
  }
  static volatile std::sig_atomic_t handled = 0;
  for (const int number : {SIGURG, SIGTERM, SIGSEGV, SIGABRT}) {
    const auto before = std::signal(number, [](int taken) { handled = taken; });
    std::raise(number);
    std::printf("was default %d, handled %d\n", static_cast<int>(before == SIG_DFL), handled);
    std::signal(number, before);
  }
}

/// The child shares this process's memory until it has called exec or ended.
[[gnu::noinline]] int status_after_vfork(const char* program) {
  // vfork is what is tested.
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,bugprone-unsafe-functions)
  const pid_t child = vfork();
  if (child == 0) {
    execlp(program, program, nullptr);
    _exit(127);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

void virtual_fork(bool /*is_fixed*/) {
  std::mutex mutex;
  for (const char* program : {"true", "no-such-program", "false"}) {
    const std::scoped_lock lock(mutex);
    std::printf("%s %d\n", program, status_after_vfork(program));
  }
}

void become_daemon(bool /*is_fixed*/) {
  if (daemon(1, 0) != 0) return;
  start("writer", [] { std::ofstream("from-daemon") << "alive\n"; }).join();
}

/// For longer than the timeout, every worker waits for the main thread, and that for its first request.
void idle_server(bool /*is_fixed*/) {
  std::mutex mutex;
  std::condition_variable changed;
  bool has_request = false;
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) {
    worker = start("worker", [&] {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return has_request; });
    });
  }
  const int requests = timerfd_create(CLOCK_MONOTONIC, 0);
  const itimerspec first{.it_value = {.tv_nsec = idle_time * 1000L}};
  timerfd_settime(requests, 0, &first, nullptr);
  const int events = epoll_create1(0);
  epoll_event event{.events = EPOLLIN};
  epoll_ctl(events, EPOLL_CTL_ADD, requests, &event);
  std::printf("epoll_wait %d\n", epoll_wait(events, &event, 1, -1));
  {
    const std::scoped_lock lock(mutex);
    has_request = true;
  }
  changed.notify_all();
  for (std::thread& worker : workers) worker.join();
}

}  // namespace
}  // namespace host_cases

int main(int count, char** arguments) {
  using namespace host_cases;
  Cases cases{{"unlocked-by-another", unlocked_by_another},
              {"return-values", return_values},
              {"priority-ceiling", priority_ceiling},
              {"signal-settings", signal_settings},
              {"vfork", virtual_fork},
              {"daemon", become_daemon},
              {"idle-server", idle_server}};
  cases.merge(cancellations());
  return run_case(count, arguments, cases);
}
