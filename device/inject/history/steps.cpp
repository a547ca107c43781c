#include "device/inject/history/steps.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include "device/inject/core/sites.hpp"

namespace streamjam::inject {
namespace {

bool is_sampled(Site& site, std::uint64_t occurrence, Stamp now) {
  constexpr std::uint64_t first_steps = 64;
  static constinit std::atomic<Stamp> first_step = 0;
  if (first_step == 0) first_step = now;
  const Stamp age = now - std::min<Stamp>(now, first_step);
  if (occurrence >= first_steps && now < load(site.sampled) + sampling_gap(age)) return false;
  store(site.sampled, now);
  return true;
}

/// The number of a free slot. A full ring makes the thread wait, unless the watcher has stopped reading.
std::optional<std::uint64_t> claim_slot(EventRing& ring) {
  constexpr Stamp patience = 2'000'000'000;
  const std::atomic_ref claimed(ring.claimed);
  for (Stamp give_up = 0;;) {
    std::uint64_t number = claimed;
    if (number < load(ring.drained) + ring.slots.size()) {
      if (claimed.compare_exchange_weak(number, number + 1)) return number;
      continue;
    }
    if (give_up == 0) give_up = stamp_now() + patience;
    if (load(ring.lost) != 0 || stamp_now() > give_up) return std::nullopt;
    pause_briefly();
  }
}

}  // namespace

void pause_briefly() {
  const timespec moment{.tv_nsec = 100'000};
  syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &moment, nullptr);
}

Step begin_step_at(Id site, Circumstances circumstances) {
  Step step{.site = site};
  if (site == no_id) return history_detail == HistoryDetail::all ? Step{stamp_now()} : step;
  Site& record = trace().sites.records[site];
  step.occurrence = std::atomic_ref(record.arrivals).fetch_add(1, std::memory_order_relaxed);
  if (steering != nullptr) step.hold_on_what_it_starts = arrive_at(record, circumstances);
  const Stamp now = stamp_now();
  if (history_detail == HistoryDetail::all || is_sampled(record, step.occurrence, now)) step.began = now;
  return step;
}

Step begin_step_in(const char* function, Circumstances circumstances) {
  if (!has_had_two_threads.load(std::memory_order_relaxed)) return {};
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  const Step step = begin_step_at(site_here_if_room(function), circumstances);
  this_thread.is_inside = was_inside;
  return step;
}

void write_event(const Step& step, Event event) {
  if (this_thread.record == nullptr || attached_trace == nullptr) return;
  const KeepsErrno keeps_errno;
  event.thread = this_thread.index;
  event.site = step.site;
  event.began = step.began;
  event.ended = stamp_now();
  event.callback = this_thread.record->callback;
  event.occurrence = step.occurrence;
  EventRing& ring = trace().events;
  const auto number = claim_slot(ring);
  if (!number) {
    ++std::atomic_ref(ring.lost);
    return;
  }
  EventRing::Slot& slot = ring.slots[*number % ring.slots.size()];
  slot.event = event;
  store(slot.number, *number + 1);
}

}  // namespace streamjam::inject
