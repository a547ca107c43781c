#include "device/inject/waits/lock_orders.hpp"

#include <span>

namespace streamjam::inject {
namespace {

constexpr Mark is_shared_bit = 1;

/// Threads that hold a read lock may do this at the same time.
Mark renew(Mark& mark) {
  static constinit std::atomic<std::uint32_t> last_serial;
  const Mark own = Mark{this_thread.index + 1} << 1U;
  const std::atomic_ref word(mark);
  Mark seen = word;
  if (seen == 0 && word.compare_exchange_strong(seen, (Mark{++last_serial} << serial_shift) | own))
    return word;
  const bool is_settled = static_cast<std::uint32_t>(seen) == own || (seen & is_shared_bit) != 0;
  return is_settled ? seen : word |= is_shared_bit;
}

}  // namespace

Id note_new_lock_order(const TakenLock& lock, std::uint64_t place, std::uint64_t context,
                       std::uint64_t caller) {
  if (lock.kind == WaitKind::mutex &&
      look_for_gil(std::bit_cast<const pthread_mutex_t*>(lock.object), std::bit_cast<const void*>(caller)))
    return no_id;
  if (!has_had_two_threads.load(std::memory_order_relaxed)) return no_id;
  const Mark mark = lock.mark != nullptr ? renew(*lock.mark) : is_shared_bit;
  const auto add = [&] {
    return add_dependency(lock.function, place,
                          {.object = lock.object,
                           .serial = static_cast<std::uint32_t>(mark >> serial_shift),
                           .wait = lock.kind,
                           .can_block = lock.can_block,
                           .is_private = (mark & is_shared_bit) == 0});
  };
  // A compiler may take one lock at thousands of places. After the first few, one dependency stands for the
  // rest.
  constexpr std::uint16_t most_places = 32;
  const std::uint64_t at_any_place = key_of(lock, 0, context);
  const Id taken = caches->dependencies.find_or_add(
      key_of(lock, place, context), [&] { return count_up_to(at_any_place, most_places) ? add() : no_id; });
  return taken != no_id ? taken : caches->dependencies.find_or_add(at_any_place, add);
}

Id note_and_remember(pthread_mutex_t* mutex, std::uint64_t place, std::uint64_t caller) {
  const Id taken =
      note_taken_lock({"pthread_mutex_lock", number_of(mutex), mark_of(mutex), WaitKind::mutex, true}, place,
                      context_of(*this_thread.record), caller);
  if (taken != no_id && this_history.python_lock_count == 0)
    memo_of(mutex) = std::bit_cast<__pthread_list_t*>(((bare_context() + place) << memo_shift) | taken);
  return taken;
}

void note_taken_python_lock(const TakenLock& lock) {
  if (!has_had_two_python_threads.load(std::memory_order_relaxed)) return;
  ThisHistory& own = this_history;
  // A thread that takes a lock a second time was waiting for another's signal, and holds nothing after it.
  const auto locks = std::span(own.python_locks).first(own.python_lock_count);
  const bool was_listed = std::ranges::count(locks, lock.object, &ThisHistory::PythonLock::object) > 0;
  const std::uint64_t context = context_of(*this_thread.record);
  if (was_listed) return;
  const Id taken = note_taken_lock(lock, python::stack_key(), context, 0);
  if (own.python_lock_count < own.python_locks.size())
    own.python_locks[own.python_lock_count++] = {lock.object, taken};
}

}  // namespace streamjam::inject
