#include "device/inject/history/steering.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <span>

#include "device/inject/history/dependencies.hpp"
#include "device/inject/history/steps.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

template <typename Record, std::size_t Size>
std::span<Record> records_of(Table<Record, Size>& table) {
  return std::span(table.records).first(table.size());
}

/// Returns whether `has_come` came true before the time was up.
template <typename Condition>
bool sleep_until(Stamp end, Condition has_come) {
  for (Stamp now = stamp_now(); !has_come(); now = stamp_now()) {
    store(steering->held_at, now);
    if (now >= end) return false;
    pause_briefly();
  }
  return true;
}

std::uint32_t locks_held() {
  check_python_locks();
  return this_thread.record->held + this_history.python_lock_count;
}

bool is_wanted(std::uint64_t mutex) {
  return std::ranges::any_of(records_of(trace().threads), [&](const ThreadRecord& thread) {
    return load(thread.wait.since) != 0 && load(thread.wait.object) == mutex;
  });
}

}  // namespace

void join_steering() {
  const char* path =
      std::getenv(steering_variable);  // NOLINT(concurrency-mt-unsafe): the loader has just read it.
  if (path == nullptr) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  void* memory = file >= 0 && lseek(file, 0, SEEK_END) == sizeof(Steering)
                     ? mmap(nullptr, sizeof(Steering), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (memory == MAP_FAILED) {
    report_problem("it cannot reach the holds in streamjam's memory, so it is not steered");
    return;
  }
  steering = static_cast<Steering*>(memory);
}

Steering::Hold* arrive_at(const Site& site, Circumstances circumstances) {
  const auto matches = std::ranges::equal_range(records_of(steering->matches), site.fingerprint, {},
                                                &Steering::Match::fingerprint);
  if (matches.empty()) return nullptr;
  const Id point = matches.front().point;
  Steering::Point& counts = steering->points.at(point);
  const std::uint64_t earlier = std::atomic_ref(counts.all_arrivals).fetch_add(1);
  if (locks_held() < counts.least_locks) return nullptr;
  ++std::atomic_ref(counts.arrivals);
  Steering::Hold* on_what_starts = nullptr;
  for (Steering::Hold& hold : records_of(steering->holds)) {
    if (hold.at != point || earlier < hold.skips || load(hold.spent) >= hold.budget) continue;
    if (hold.holds_what_starts) {
      on_what_starts = &hold;
    } else if (circumstances.may_drop_gil) {
      python::without_gil([](void* given) { serve(*static_cast<Steering::Hold*>(given)); }, &hold);
    } else {
      serve(hold, hold.until != no_id ? circumstances.mutex : 0);
    }
  }
  return on_what_starts;
}

void serve(Steering::Hold& hold, std::uint64_t mutex) {
  const KeepsErrno keeps_errno;
  const Stamp began = stamp_now();
  const Steering::Point* other = hold.until != no_id ? &steering->points.at(hold.until) : nullptr;
  const std::uint64_t arrivals = other != nullptr ? load(other->arrivals) : 0;
  const std::uint32_t own_share = hold.at == hold.until ? 1 : 0;
  const std::atomic_ref waiting(steering->points.at(hold.at).waiting);
  ++std::atomic_ref(hold.times);
  ++waiting;
  bool has_met = false;
  const bool is_in_time = sleep_until(began + hold.bound, [&] {
    has_met = other != nullptr && (load(other->arrivals) != arrivals || load(other->waiting) > own_share);
    return has_met || (mutex != 0 && is_wanted(mutex));
  });
  if (has_met) ++std::atomic_ref(hold.meetings);
  if (has_met && hold.lingers) sleep_until(stamp_now() + Steering::linger_time.count(), [] { return false; });
  --waiting;
  if (has_met || !is_in_time) std::atomic_ref(hold.spent) += stamp_now() - began;
}

}  // namespace streamjam::inject
