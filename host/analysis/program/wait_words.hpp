#pragma once

#include <string>

#include "host/trace/observation.hpp"

// What a user would call a wait. Futures, latches and Python's queues all come down to a few waits of the C
// library, so the stack tells them apart.
namespace streamjam::watched {

/// What the thread waits on: "mutex pool.m", "a future", "the GIL".
std::string awaited_by(const Observation::Thread& thread, const Observation& observation);
std::string lock_in_words(WaitKind kind, std::uint64_t lock, const Observation& observation);
/// The function in which it waits, such as "std::future<void>::get".
std::string waiting_function_of(const Observation::Thread& thread, const Observation& observation);
/// A Python thread's join is a wait for a lock.
bool is_joining(const Observation::Thread& thread, const Observation& observation);
/// Whether this is the kind of wait in which a worker with nothing to do rests.
bool looks_idle(const Observation::Thread& thread, const Observation& observation);

}  // namespace streamjam::watched
