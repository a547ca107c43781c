// Hangs in which a thread waits for another to signal, or to end.

#include <semaphore.h>

#include <array>
#include <condition_variable>
#include <deque>
#include <functional>
#include <future>
#include <latch>
#include <mutex>
#include <vector>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

void condition(bool is_fixed) {
  std::mutex mutex;
  std::condition_variable changed;
  bool is_ready = false;
  Meeting consumer_has_mutex(2);
  auto consumer = start("consumer", [&] {
    std::unique_lock lock(mutex);
    consumer_has_mutex.attend();
    changed.wait(lock, [&] { return is_ready; });  // condition
  });
  consumer_has_mutex.attend();
  {
    const std::scoped_lock lock(mutex);
    is_ready = true;
  }
  if (is_fixed) changed.notify_one();
  consumer.join();  // condition
}

void semaphore(bool is_fixed) {
  sem_t items;
  sem_init(&items, 0, 0);
  auto consumer = start("consumer", [&] {
    for (int item = 0; item < 2; ++item) sem_wait(&items);  // semaphore
    keep_frame();
  });
  sem_post(&items);
  if (is_fixed) sem_post(&items);
  consumer.join();
}

void barrier(bool is_fixed) {
  pthread_barrier_t step;
  pthread_barrier_init(&step, nullptr, is_fixed ? 2 : 3);
  auto worker = start("worker", [&] {
    pthread_barrier_wait(&step);  // barrier
    keep_frame();
  });
  pthread_barrier_wait(&step);  // barrier
  worker.join();
}

void latch(bool is_fixed) {
  std::latch loaded(is_fixed ? 1 : 2);
  auto loader = start("loader", [&] { loaded.count_down(); });
  loaded.wait();  // latch
  loader.join();
}

void atomic_wait(bool is_fixed) {
  std::atomic<int> stage = 0;
  auto follower = start("follower", [&] {
    stage.wait(0);  // atomic-wait
    keep_frame();
  });
  if (is_fixed) stage = 1;
  stage.notify_all();
  follower.join();
}

class Pool {
 public:
  explicit Pool(int size) {
    for (int worker = 0; worker < size; ++worker) workers_.push_back(start("pool", [this] { work(); }));
  }
  ~Pool() {
    for (std::size_t worker = 0; worker < workers_.size(); ++worker) add({});
    for (std::thread& worker : workers_) worker.join();
  }

  std::future<void> submit(std::function<void()> function) {
    std::packaged_task<void()> task(std::move(function));
    auto result = task.get_future();
    add(std::move(task));
    return result;
  }

 private:
  void add(std::packaged_task<void()> task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_.notify_one();
  }

  void work() {
    while (true) {
      std::unique_lock lock(mutex_);
      has_tasks_.wait(lock, [this] { return !tasks_.empty(); });
      auto task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      if (!task.valid()) return;
      task();
    }
  }

  std::mutex mutex_;
  std::condition_variable has_tasks_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::thread> workers_;
};

/// The inner pool's task needs a worker of the outer pool, whose only one is waiting for that task.
void nested_pools(bool is_fixed) {
  Pool outer(is_fixed ? 2 : 1);
  Pool inner(1);
  const auto decode = [&] {
    outer.submit([] {}).get();  // nested-pools
  };
  const auto request = [&] {
    inner.submit(decode).get();  // nested-pools
  };
  outer.submit(request).get();  // nested-pools
}

void join_under_mutex(bool is_fixed) {
  std::mutex state;
  std::unique_lock stopping(state);
  auto worker = start("worker", [&] {
    const std::scoped_lock lock(state);  // join-under-mutex
  });
  if (is_fixed) stopping.unlock();
  worker.join();  // join-under-mutex
}

/// It takes three threads, since glibc refuses a join when two would wait for each other.
void joins(bool is_fixed) {
  const pthread_t main_thread = pthread_self();
  auto first = start("first", [&] {
    auto second = start("second", [&] {
      if (!is_fixed) pthread_join(main_thread, nullptr);  // joins
      keep_frame();
    });
    second.join();  // joins
  });
  first.join();  // joins
}

/// The team's other threads sleep inside the OpenMP runtime, which makes its system calls by itself.
void openmp(bool is_fixed) {
  std::atomic<int> members = 0;
#pragma omp parallel num_threads(3)
  ++members;
  std::promise<int> total;
  if (is_fixed) total.set_value(members);
  total.get_future().wait();  // openmp
}

}  // namespace

Cases hangs_in_waits() {
  return {{"condition", condition},
          {"semaphore", semaphore},
          {"barrier", barrier},
          {"latch", latch},
          {"atomic-wait", atomic_wait},
          {"nested-pools", nested_pools},
          {"join-under-mutex", join_under_mutex},
          {"joins", joins},
          {"openmp", openmp}};
}

}  // namespace host_cases
