// Usage: orders CASE
// Programs that never hang in a test. Most take two mutexes in both orders, and differ in what keeps those
// orders apart.

#include <semaphore.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <vector>

#include "tests/watch/programs/host_cases.hpp"

namespace host_cases {
namespace {

std::mutex accounts;
std::mutex ledger;

void forwards() {
  const std::scoped_lock first(accounts);
  const std::scoped_lock second(ledger);  // forwards
}

void backwards() {
  const std::scoped_lock first(ledger);
  const std::scoped_lock second(accounts);  // backwards
}

/// Runs one after the other, in an order that a record cannot see.
template <typename First, typename Second>
void by_luck(First first, Second second) {
  Meeting first_is_done(2);
  auto auditor = start("auditor", [&] {
    first();
    first_is_done.attend();
  });
  first_is_done.attend();
  second();
  auditor.join();
}

void unordered(bool /*is_fixed*/) {
  by_luck(backwards, forwards);
}

void started_and_joined(bool /*is_fixed*/) {
  forwards();
  start("auditor", backwards).join();
  forwards();
}

void gate(bool /*is_fixed*/) {
  static std::recursive_mutex outer;
  const auto under_gate = [](void (*body)()) {
    const std::scoped_lock lock(outer);
    {
      const std::scoped_lock again(outer);
    }
    body();
  };
  by_luck([&] { under_gate(backwards); }, [&] { under_gate(forwards); });
}

void tried(bool /*is_fixed*/) {
  by_luck([] { const std::scoped_lock both(ledger, accounts); }, forwards);
}

/// The writer takes no other lock, and the readers do not keep each other out.
void readers(bool /*is_fixed*/) {
  static std::shared_mutex table;
  by_luck(
      [] {
        const std::scoped_lock first(ledger);
        const std::shared_lock second(table);
      },
      [] {
        table.lock();
        table.unlock();
        const std::shared_lock first(table);
        const std::scoped_lock second(ledger);
      });
}

void reused_address(bool /*is_fixed*/) {
  std::optional<std::mutex> request(std::in_place);
  by_luck(
      [&] {
        const std::scoped_lock first(*request);
        const std::scoped_lock second(ledger);
      },
      [&] {
        request.emplace();
        const std::scoped_lock first(ledger);
        const std::scoped_lock second(*request);
      });
}

/// The item is there before the consumer looks, so it never waits.
void ready_item(bool /*is_fixed*/) {
  static std::mutex queue;
  static std::condition_variable has_item;
  bool is_ready = false;
  by_luck(
      [&] {
        backwards();
        {
          const std::scoped_lock lock(queue);
          is_ready = true;
        }
        has_item.notify_one();
      },
      [&] {
        {
          std::unique_lock lock(queue);
          has_item.wait(lock, [&] { return is_ready; });
        }
        forwards();
      });
}

void posted(bool /*is_fixed*/) {
  static sem_t audited;
  sem_init(&audited, 0, 0);
  auto auditor = start("auditor", [] {
    backwards();
    sem_post(&audited);
  });
  sem_wait(&audited);
  forwards();
  auditor.join();
}

void phases(bool /*is_fixed*/) {
  static pthread_barrier_t phase;
  pthread_barrier_init(&phase, nullptr, 3);
  const auto rounds = [](void (*first)(), void (*second)()) {
    for (int round = 0; round < 20; ++round) {
      first();
      pthread_barrier_wait(&phase);
      second();
      pthread_barrier_wait(&phase);
    }
  };
  auto auditor = start("auditor", [&] { rounds([] {}, backwards); });
  auto teller = start("teller", [&] { rounds(forwards, [] {}); });
  rounds(forwards, [] {});
  auditor.join();
  teller.join();
}

/// The first future is ready long before it is asked for.
void futures(bool /*is_fixed*/) {
  std::vector<std::promise<void>> results(2);
  std::vector<std::thread> workers;
  workers.reserve(results.size());
  Meeting one_is_ready(3);
  for (std::promise<void>& result : results) {
    workers.push_back(start("worker", [&] {
      backwards();
      const bool is_slow = &result == &results.back();
      if (!is_slow) result.set_value();
      one_is_ready.attend();
      if (!is_slow) return;
      usleep(300'000);
      result.set_value();
    }));
  }
  one_is_ready.attend();
  for (std::promise<void>& result : results) result.get_future().wait();
  forwards();
  for (std::thread& worker : workers) worker.join();
}

/// Two threads take turns through a condition variable, for more steps than a history keeps.
void turns(bool /*is_fixed*/) {
  static std::mutex state;
  static std::condition_variable turn_has_changed;
  int turn = 0;
  const auto play = [&](int own, void (*move)()) {
    for (int round = 0; round < 25'000; ++round) {
      std::unique_lock lock(state);
      turn_has_changed.wait(lock, [&] { return turn == own; });
      lock.unlock();
      move();
      lock.lock();
      turn = 1 - own;
      turn_has_changed.notify_one();
    }
  };
  auto auditor = start("auditor", [&] { play(1, backwards); });
  play(0, forwards);
  auditor.join();
}

}  // namespace
}  // namespace host_cases

int main(int count, char** arguments) {
  using namespace host_cases;
  return run_case(count, arguments,
                  {{"unordered", unordered},
                   {"started-and-joined", started_and_joined},
                   {"gate", gate},
                   {"tried", tried},
                   {"readers", readers},
                   {"reused-address", reused_address},
                   {"ready-item", ready_item},
                   {"posted", posted},
                   {"phases", phases},
                   {"futures", futures},
                   {"turns", turns}});
}
