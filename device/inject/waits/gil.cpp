#include "device/inject/waits/gil.hpp"

#include "device/inject/core/sites.hpp"
#include "device/inject/history/dependencies.hpp"
#include "device/inject/history/steps.hpp"
#include "device/inject/waits/lock_orders.hpp"

namespace streamjam::inject {
namespace {

constexpr const char* take_gil = "take_gil";
[[gnu::tls_model("initial-exec")]] constinit thread_local Step taking;

}  // namespace

bool look_for_gil(const pthread_mutex_t* mutex, const void* caller) {
  const auto gil = load(known_gil.size) == 0 ? python::gil_around(mutex, caller) : std::nullopt;
  if (!gil) return false;
  known_gil.start = gil->start;
  known_gil.mutex = gil->mutex;
  known_gil.is_locked = gil->is_locked;
  store(known_gil.size, gil->size);
  saves_room_for_later = true;
  return true;
}

void before_changing_gil(const void* mutex) {
  if (mutex == known_gil.mutex && !this_history.has_gil) taking = begin_step(take_gil);
}

void after_changing_gil(const void* mutex, bool was_locked) {
  if (mutex != known_gil.mutex) return;
  const std::uint64_t object = known_gil.start;
  if (!was_locked) {
    // This is in the middle of handing the GIL over, so it is no place for a hold.
    if (history_detail == HistoryDetail::all)
      end_step({stamp_now()}, {.kind = EventKind::unlock, .wait = WaitKind::gil, .object = object});
    this_history.has_gil = false;
    taking = {};
    return;
  }
  if (this_thread.index != 0) {
    has_had_two_python_threads.store(true, std::memory_order_relaxed);
    saves_room_for_later.store(false, std::memory_order_relaxed);
  }
  this_history.has_gil = false;
  note_dependency(take_gil, object, {.object = object, .wait = WaitKind::gil});
  this_history.has_gil = true;
  end_step(std::exchange(taking, {}), {.kind = EventKind::lock, .wait = WaitKind::gil, .object = object});
}

}  // namespace streamjam::inject
