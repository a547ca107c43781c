#include "device/inject/waits/waiting.hpp"

#include "device/inject/core/sites.hpp"
#include "device/inject/history/dependencies.hpp"

namespace streamjam::inject {
namespace {

/// Writes so that a reader can tell a torn record.
void publish_wait(WaitRecord& slot, WaitRecord wait) {
  const Stamp since = std::exchange(wait.since, 0);
  store(slot.since, 0);
  std::atomic_thread_fence(std::memory_order_release);
  slot = wait;
  store(slot.since, since);
}

}  // namespace

WaitRecord begin_wait(ThreadRecord& record, const char* function, WaitRecord wait) {
  const auto is_outside = [](const WaitRecord& any) { return row_of(any.kind).ender == Ender::outside; };
  // A program may jump out of a read or a sleep from a signal's handler, and so leave its record behind.
  const WaitRecord interrupted =
      is_outside(record.wait) || record.wait.kind == WaitKind::gil ? WaitRecord() : record.wait;
  this_thread.is_inside = true;
  wait.site = is_outside(wait) ? site_here_if_room(function) : site_here(function);
  wait.since = stamp_now();
  publish_wait(record.wait, wait);
  this_thread.is_inside = false;
  return interrupted;
}

void note_wait(const char* function, const WaitRecord& wait) {
  if (is_part_of_gil(wait.object)) return;
  const Id noted = note_dependency(function, number_of(function),
                                   {.object = wait.object,
                                    .kind = DependencyKind::wait,
                                    .wait = wait.kind,
                                    .can_block = !wait.has_deadline});
  this_history.note_recent(noted);
  this_history.since_wake = 0;
}

void note_wake(const char* function, WaitKind kind, const volatile void* object) {
  if (record_in_program() == nullptr || is_part_of_gil(number_of(object))) return;
  const Step step = begin_step(function);
  note_dependency(function, number_of(function),
                  {.object = number_of(object), .kind = DependencyKind::wake, .wait = kind});
  this_history.since_wake = 0;
  end_step(step, {.kind = EventKind::wake, .wait = kind, .object = number_of(object)});
}

void end_wait(const WaitRecord& interrupted) {
  if (this_thread.record == nullptr) return;
  if (light_history == HistoryDetail::blocked) [[unlikely]] {
    const WaitRecord& wait = this_thread.record->wait;
    end_step({.began = wait.since, .site = wait.site},
             {.kind = EventKind::wait, .wait = is_part_of_gil(wait.object) ? WaitKind::gil : wait.kind});
  }
  if (interrupted.since == 0) {
    store(this_thread.record->wait.since, 0);
  } else {
    publish_wait(this_thread.record->wait, interrupted);
  }
}

}  // namespace streamjam::inject
