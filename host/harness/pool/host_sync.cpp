#include "host/harness/pool/host_sync.hpp"

#include <algorithm>
#include <thread>

#include "common/base/spin.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;

/// How long a wait goes without looking whether the run was released.
constexpr Duration release_check_interval = 50ms;

}  // namespace

HostSync::HostSync(const Journal& journal)
    : journal_(journal),
      mutexes_(journal.plan().mutexes.size()),
      barriers_(journal.plan().barriers.size()),
      flags_(journal.plan().flags.size()),
      gpu_raises_(flags_.size()) {
  for (const Op& op : journal.plan().ops) {
    if (op.kind != OpKind::launch && op.kind != OpKind::write_value) continue;
    for (const Raise& raise : op.raises) gpu_raises_[raise.flag] = true;
  }
}

template <typename Condition>
void HostSync::wait(Gate& gate, std::unique_lock<std::mutex>& lock, Condition is_open) const {
  while (!gate.changed.wait_for(lock, release_check_interval, is_open)) throw_if_released();
}

void HostSync::lock(Index mutex) {
  Gate& gate = mutexes_[mutex];
  std::unique_lock lock(gate.mutex);
  wait(gate, lock, [&] { return !gate.is_locked; });
  gate.is_locked = true;
}

void HostSync::unlock(Index mutex) {
  {
    const std::scoped_lock lock(mutexes_[mutex].mutex);
    store(journal_.mutex_owners[mutex], 0);
    mutexes_[mutex].is_locked = false;
  }
  mutexes_[mutex].changed.notify_one();
}

void HostSync::meet(Index barrier, std::uint64_t generation) {
  Gate& gate = barriers_[barrier];
  const auto everyone = generation * journal_.plan().barriers[barrier].parties.size();
  std::unique_lock lock(gate.mutex);
  if (++gate.arrivals == everyone) {
    lock.unlock();
    gate.changed.notify_all();
    return;
  }
  wait(gate, lock, [&] { return gate.arrivals >= everyone; });
}

void HostSync::await(Index flag, std::uint64_t target) {
  const auto has_come = [&] { return journal_.flag_value(flag) >= target; };
  if (gpu_raises_[flag]) {
    poll(has_come);
  } else if (!has_come()) {
    std::unique_lock lock(flags_[flag].mutex);
    wait(flags_[flag], lock, has_come);
  }
}

void HostSync::wake_waiters(Index flag) {
  // A waiter that has just missed the flag holds the mutex until it is asleep.
  {
    const std::scoped_lock lock(flags_[flag].mutex);
  }
  flags_[flag].changed.notify_all();
}

void HostSync::await_blocked(const Plan::ThreadGroup& group) const {
  const auto is_blocked = [](const ActorRecord& actor) {
    const auto turn = load(actor.turns);
    return load(actor.ended) != 0 || (turn % 2 == 1 && load(actor.blocked_turn) == turn);
  };
  poll([&] { return std::ranges::all_of(journal_.actors.subspan(group.first, group.count), is_blocked); });
}

void HostSync::sleep(Duration time) const {
  const auto end = Clock::now() + time;
  for (; time > Duration::zero(); time = end - Clock::now()) {
    throw_if_released();
    std::this_thread::sleep_for(std::min(time, release_check_interval));
  }
}

void HostSync::spin(Duration time) const {
  const auto end = Clock::now() + time;
  for (; time > Duration::zero(); time = end - Clock::now()) {
    throw_if_released();
    spin_for(std::min(time, release_check_interval));
  }
}

void HostSync::poll(const std::function<bool()>& is_done) const {
  // The pause grows with the wait, so a quick answer is seen quickly and a long wait costs no CPU.
  constexpr Duration spinning = 20us;
  constexpr Duration longest_pause = 1ms;
  constexpr int pauses_per_wait = 8;
  for (const auto start = Clock::now(); !is_done();) {
    throw_if_released();
    const Duration waited = Clock::now() - start;
    if (waited > spinning) std::this_thread::sleep_for(std::min(waited / pauses_per_wait, longest_pause));
  }
}

}  // namespace streamjam
