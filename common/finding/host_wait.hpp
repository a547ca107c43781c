#pragma once

#include <cstdint>
#include <string_view>

#include "common/text/enum_names.hpp"

// Everything that a thread can wait for on the host, and who could end each wait. The hooks, the diagnosis
// and the reports read these rows.
namespace streamjam {

enum class WaitKind : std::uint8_t {
  mutex,
  spin_lock,
  read_lock,
  write_lock,
  python_lock,
  gil,
  once,
  join,
  condition,
  /// glibc does not destroy a condition variable while a thread waits on it.
  condition_destroy,
  semaphore,
  barrier,
  futex,
  process,
  input_output,
  sleep,
  signal,
};

constexpr std::string_view name_of(WaitKind value) {
  switch (value) {
    case WaitKind::mutex: return "mutex";
    case WaitKind::spin_lock: return "spin-lock";
    case WaitKind::read_lock: return "read-lock";
    case WaitKind::write_lock: return "write-lock";
    case WaitKind::python_lock: return "python-lock";
    case WaitKind::gil: return "gil";
    case WaitKind::once: return "once";
    case WaitKind::join: return "join";
    case WaitKind::condition: return "condition";
    case WaitKind::condition_destroy: return "condition-destroy";
    case WaitKind::semaphore: return "semaphore";
    case WaitKind::barrier: return "barrier";
    case WaitKind::futex: return "futex";
    case WaitKind::process: return "process";
    case WaitKind::input_output: return "input-output";
    case WaitKind::sleep: return "sleep";
    case WaitKind::signal: return "signal";
  }
  return {};
}

/// Who could end a wait.
enum class Ender : std::uint8_t {
  /// The thread that holds the lock.
  holder,
  /// One known thread, by what it does next: it ends, or it stops waiting.
  one_thread,
  any_thread,
  /// Time, the kernel or another process.
  outside,
};

struct WaitRow {
  Ender ender = Ender::outside;
  /// What is waited for, as in "waits for a `noun`".
  std::string_view noun;
  /// Joins the wait to the thread that could end it, as in "waits for mutex m, `link` thread main".
  std::string_view link;
};

constexpr WaitRow row_of(WaitKind kind) {
  using enum Ender;
  switch (kind) {
    case WaitKind::mutex: return {holder, "mutex", "held by"};
    case WaitKind::spin_lock: return {holder, "spin lock", "held by"};
    case WaitKind::read_lock:
    case WaitKind::write_lock: return {holder, "read-write lock", "held by"};
    case WaitKind::python_lock: return {holder, "lock", "held by"};
    case WaitKind::gil: return {holder, "GIL", "held by"};
    case WaitKind::once: return {holder, "once flag", "whose function is running in"};
    case WaitKind::join: return {one_thread, "thread's end", "that of"};
    case WaitKind::condition_destroy: return {one_thread, "condition variable", "still in use by"};
    case WaitKind::condition: return {any_thread, "condition variable"};
    case WaitKind::semaphore: return {any_thread, "semaphore"};
    case WaitKind::barrier: return {any_thread, "barrier"};
    case WaitKind::futex: return {any_thread, "futex"};
    case WaitKind::process: return {outside, "child process"};
    case WaitKind::input_output: return {outside, "file, pipe or socket"};
    case WaitKind::sleep: return {outside, "timer"};
    case WaitKind::signal: return {outside, "signal"};
  }
  // Anything at all may end an unknown wait.
  return {outside, "event"};
}

}  // namespace streamjam
