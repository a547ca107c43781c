// Usage: races CASE [fixed]
//
// Races that need no GPU. Left alone, each runs to its end. The cases from `common-lock` on cannot hang at
// all, though each takes two locks in both orders.

#include <semaphore.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

std::mutex weights;
std::mutex cache;
std::mutex metrics;

[[gnu::noinline]] void nest(std::mutex& outer, std::mutex& inner) {
  const std::scoped_lock first(outer);
  const std::scoped_lock second(inner);  // nest: inner
}

/// Runs the two in threads of their own, the second a good while after the first.
template <typename Early, typename Late>
void one_after_the_other(Early early, Late late) {
  std::thread first = start("early", early);
  std::thread second = start("late", [=] {
    usleep(60'000);
    late();
  });
  first.join();
  second.join();
}

void two_mutexes(bool is_fixed) {
  one_after_the_other(
      [] {
        const std::scoped_lock first(weights);  // two: early first
        const std::scoped_lock second(cache);   // two: early second
      },
      [=] {
        const std::scoped_lock first(is_fixed ? weights : cache);
        const std::scoped_lock second(is_fixed ? cache : weights);  // two: late second
      });
}

/// The late thread starts to wait only when nearly all the work is done, so no early round can be held for
/// it.
void after_many_rounds(bool is_fixed) {
  std::atomic<int> rounds = 0;
  std::thread worker = start("worker", [&] {
    for (; rounds < 5000; ++rounds) nest(weights, cache);
  });
  while (rounds < 4990) usleep(1000);
  usleep(60'000);
  is_fixed ? nest(weights, cache) : nest(cache, weights);
  worker.join();
}

/// The job signals without the mutex, so the main thread can miss it. The pool then only waits for work.
void beside_idle_pool(bool is_fixed) {
  static std::condition_variable has_work;
  static std::condition_variable is_drained;
  static std::atomic<bool> is_done;
  static bool stops;
  std::array<std::thread, 3> pool;
  for (std::thread& worker : pool) {
    worker = start("idle", [] {
      std::unique_lock lock(metrics);
      has_work.wait(lock, [] { return stops; });
    });
  }
  std::thread job = start("job", [=] {
    usleep(30'000);
    std::unique_lock lock(cache, std::defer_lock);
    if (is_fixed) lock.lock();
    is_done = true;
    is_drained.notify_all();
  });
  std::unique_lock lock(cache);
  while (!is_done) is_drained.wait(lock);  // drain: wait
  job.join();
  {
    const std::scoped_lock guard(metrics);
    stops = true;
  }
  has_work.notify_all();
  for (std::thread& worker : pool) worker.join();
}

void three_mutexes(bool is_fixed) {
  std::thread third = start("last", [=] {
    usleep(120'000);
    is_fixed ? nest(weights, metrics) : nest(metrics, weights);
  });
  one_after_the_other([] { nest(weights, cache); }, [] { nest(cache, metrics); });
  third.join();
}

/// The stop flag is set without the mutex, so a worker may miss it between its check and its wait.
void lost_wake_up(bool is_fixed) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> stops = false;
  int jobs = 0;
  std::thread worker = start("worker", [&] {
    for (std::unique_lock lock(mutex); !stops;) {
      if (jobs == 0) changed.wait(lock);  // lost: wait
      jobs = 0;
    }
  });
  for (int job = 0; job < 30; ++job) {
    usleep(1000);
    const std::scoped_lock lock(mutex);
    ++jobs;
    changed.notify_one();
  }
  usleep(30'000);
  std::unique_lock lock(mutex, std::defer_lock);
  if (is_fixed) lock.lock();
  stops = true;
  changed.notify_all();  // lost: signal
  if (is_fixed) lock.unlock();
  worker.join();
}

/// The result is mostly ready in time, so a plain run never reaches the wait.
void unchecked_wait(bool is_fixed) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> is_ready = false;
  one_after_the_other(
      [&] {
        usleep(1000);
        const std::scoped_lock lock(mutex);
        is_ready = true;
        changed.notify_all();
      },
      [&] {
        if (is_ready) return;
        std::unique_lock lock(mutex);
        if (!is_fixed || !is_ready) changed.wait(lock);
      });
}

void join_under_lock(bool is_fixed) {
  std::thread reporter = start("reporter", [] { const std::scoped_lock lock(metrics); });
  usleep(60'000);
  std::unique_lock lock(metrics);
  if (is_fixed) lock.unlock();
  reporter.join();
}

void wait_under_lock(bool is_fixed) {
  sem_t loaded;
  sem_init(&loaded, 0, 0);
  one_after_the_other(
      [&] {
        {
          const std::scoped_lock lock(cache);
        }
        sem_post(&loaded);
      },
      [&] {
        std::unique_lock lock(cache);
        if (is_fixed) lock.unlock();
        sem_wait(&loaded);
      });
}

/// It fails, and does not hang, if its helper is late.
void late_helper(bool is_fixed) {
  std::atomic<bool> has_run = false;
  std::thread helper = start("helper", [&] { has_run = true; });
  if (is_fixed) helper.join();
  // NOLINTNEXTLINE(bugprone-infinite-loop): time passes.
  for (const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(80);
       !has_run && std::chrono::steady_clock::now() < end;)
    std::this_thread::yield();
  if (!has_run) _exit(std::fputs("the helper is late\n", stderr) >= 0 ? 5 : 6);
  if (!is_fixed) helper.join();
}

void common_lock(bool /*is_fixed*/) {
  const auto under_metrics = [](std::mutex& outer, std::mutex& inner) {
    const std::scoped_lock lock(metrics);
    nest(outer, inner);
  };
  one_after_the_other([=] { under_metrics(weights, cache); }, [=] { under_metrics(cache, weights); });
}

void one_thread(bool /*is_fixed*/) {
  one_after_the_other([] { const std::scoped_lock lock(weights); },
                      [] {
                        nest(weights, cache);
                        nest(cache, weights);
                      });
}

void joined_first(bool /*is_fixed*/) {
  start("first", [] { nest(weights, cache); }).join();
  start("second", [] { nest(cache, weights); }).join();
  nest(weights, cache);
}

void reused_address(bool /*is_fixed*/) {
  static std::array<std::optional<std::mutex>, 2> places;
  const auto use_new_pair = [](int outer) {
    const std::scoped_lock lock(metrics);
    for (auto& place : places) place.emplace();
    return std::pair{&*places.at(outer), &*places.at(1 - outer)};
  };
  std::promise<void> is_free;
  one_after_the_other(
      [&] {
        const auto [outer, inner] = use_new_pair(0);
        nest(*outer, *inner);
        is_free.set_value();
      },
      [&] {
        is_free.get_future().wait();
        const auto [outer, inner] = use_new_pair(1);
        nest(*outer, *inner);
      });
}

void not_yet_shared(bool /*is_fixed*/) {
  using Job = std::array<std::mutex, 2>;
  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::unique_ptr<Job>> queue;
  constexpr int jobs = 3;
  std::thread worker = start("worker", [&] {
    for (int done = 0; done < jobs; ++done) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return !queue.empty(); });
      const auto job = std::move(queue.front());
      queue.pop_front();
      lock.unlock();
      nest(job->at(1), job->at(0));
    }
  });
  for (int made = 0; made < jobs; ++made) {
    auto job = std::make_unique<Job>();
    nest(job->at(0), job->at(1));
    const std::scoped_lock lock(mutex);
    queue.push_back(std::move(job));
    changed.notify_one();
  }
  worker.join();
}

void tries_and_readers(bool /*is_fixed*/) {
  static std::array<std::shared_mutex, 2> tables;
  const auto work = [](std::mutex& one, std::mutex& other, int table) {
    {
      const std::scoped_lock both(one, other);
    }
    const std::shared_lock first(tables.at(table));
    const std::shared_lock second(tables.at(1 - table));
  };
  one_after_the_other([=] { work(weights, cache, 0); }, [=] { work(cache, weights, 1); });
}

}  // namespace
}  // namespace host_cases

int main(int count, char** arguments) {
  using namespace host_cases;
  return run_case(count, arguments,
                  {{"two-mutexes", two_mutexes},
                   {"after-many-rounds", after_many_rounds},
                   {"three-mutexes", three_mutexes},
                   {"beside-idle-pool", beside_idle_pool},
                   {"lost-wake-up", lost_wake_up},
                   {"unchecked-wait", unchecked_wait},
                   {"join-under-lock", join_under_lock},
                   {"wait-under-lock", wait_under_lock},
                   {"late-helper", late_helper},
                   {"common-lock", common_lock},
                   {"one-thread", one_thread},
                   {"joined-first", joined_first},
                   {"reused-address", reused_address},
                   {"not-yet-shared", not_yet_shared},
                   {"tries-and-readers", tries_and_readers}});
}
