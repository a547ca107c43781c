// Threads that leave a wait by some other way than its return.

#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include <array>
#include <csetjmp>
#include <csignal>
#include <functional>
#include <mutex>
#include <stdexcept>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

/// Longer than the tests' timeout, so that a wait that `watch` wrongly believes in has time to be reported.
void compute_a_while() {
  const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  while (std::chrono::steady_clock::now() < end) keep_frame();
}

struct SaysWhenUnwound {
  ~SaysWhenUnwound() { std::printf("unwound, "); }
};

void cancel_in(const char* name, std::function<void()> wait) {
  const auto body = [](void* function) -> void* {
    const SaysWhenUnwound guard;
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, body, &wait);
  usleep(20'000);
  pthread_cancel(thread);
  void* result = nullptr;
  pthread_join(thread, &result);
  std::printf("%s %s\n", name, result == PTHREAD_CANCELED ? "was cancelled" : "returned");
}

void cancel(bool /*is_fixed*/) {
  std::mutex mutex;
  pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
  sem_t semaphore;
  sem_init(&semaphore, 0, 0);
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  const timespec far{.tv_sec = time(nullptr) + 1000};
  const pthread_t main_thread = pthread_self();
  const pid_t child = fork();
  if (child == 0) {
    limit_life();
    _exit(pause());
  }
  cancel_in("pthread_cond_wait", [&] {
    const std::scoped_lock lock(mutex);
    pthread_cond_wait(&condition, mutex.native_handle());
  });
  cancel_in("pthread_cond_timedwait", [&] {
    const std::scoped_lock lock(mutex);
    pthread_cond_timedwait(&condition, mutex.native_handle(), &far);
  });
  cancel_in("sem_wait", [&] { sem_wait(&semaphore); });
  cancel_in("sem_timedwait", [&] { sem_timedwait(&semaphore, &far); });
  cancel_in("pthread_join", [&] { pthread_join(main_thread, nullptr); });
  cancel_in("waitpid", [&] { waitpid(child, nullptr, 0); });
  cancel_in("read", [&] { std::printf("%zd", read(ends[0], &ends[1], 1)); });
  cancel_in("poll", [] { poll(nullptr, 0, -1); });
  cancel_in("epoll_wait", [] {
    epoll_event event{};
    epoll_wait(epoll_create1(0), &event, 1, -1);
  });
  cancel_in("usleep", [] { usleep(50'000'000); });
  cancel_in("pause", [] { pause(); });
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  cancel_in("pthread_once", [] { pthread_once(&once, [] { pause(); }); });
  pthread_once(&once, [] { std::puts("pthread_once ran again"); });
  kill(child, SIGKILL);
  const std::scoped_lock is_free(mutex);
}

/// Neither fork nor exec is a cancellation point.
void fork_while_cancelled(bool /*is_fixed*/) {
  start("forker", [] {
    pthread_cancel(pthread_self());
    const pid_t child = fork();
    if (child == 0) _exit(execlp("false", "false", nullptr));
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    int status = 0;
    waitpid(child, &status, 0);
    std::printf("status %x\n", status);
  }).join();
}

int static_that_may_throw(bool throws) {
  static const int value = throws ? throw std::runtime_error("static threw") : 7;
  return value;
}

void exceptions(bool /*is_fixed*/) {
  std::once_flag once;
  const auto attempt = [&](bool throws) {
    try {
      std::call_once(once, [&] { std::puts(throws ? throw std::runtime_error("once threw") : "once ran"); });
    } catch (const std::runtime_error& error) {
      std::puts(error.what());
    }
    try {
      std::printf("static is %d\n", static_that_may_throw(throws));
    } catch (const std::runtime_error& error) {
      std::puts(error.what());
    }
  };
  attempt(true);
  start("second", [&] { attempt(false); }).join();
}

// NOLINTBEGIN(modernize-avoid-setjmp-longjmp): the jump is what is tested.
void long_jump(bool /*is_fixed*/) {
  static sigjmp_buf before_wait;
  static sem_t never_posted;
  sem_init(&never_posted, 0, 0);
  std::signal(SIGUSR2, [](int) { siglongjmp(before_wait, 1); });
  if (sigsetjmp(before_wait, 1) == 0) {
    start("interrupter", [waiter = pthread_self()] {
      usleep(50'000);
      pthread_kill(waiter, SIGUSR2);
    }).detach();
    sem_wait(&never_posted);
  }
  std::puts("jumped");
  compute_a_while();
}
// NOLINTEND(modernize-avoid-setjmp-longjmp)

}  // namespace

Cases cancellations() {
  return {{"cancel", cancel},
          {"fork-while-cancelled", fork_while_cancelled},
          {"exceptions", exceptions},
          {"long-jump", long_jump}};
}

}  // namespace host_cases
