#pragma once

#include "device/inject/core/trace_writer.hpp"

// A site is this thread's present stack, with its Python frames. `function` names what the program called. It
// is told from other names by its address, so it must last. These return no_id if the trace has no room.
namespace streamjam::inject {

/// Unwinds the stack, which takes microseconds.
Id unwind_site(const char* function);

/// Unwinds a stack only the first time. After that it knows it by its depth, and by the return addresses that
/// stand where they stood.
Id site_here(const char* function);

/// The same, for a call that seldom matters. It leaves half of the room to the others.
Id site_here_if_room(const char* function);
/// While this is set, such calls get far less of the room. Python's imports would otherwise use it all up
/// before the program has started a thread.
inline constinit std::atomic<bool> saves_room_for_later;

/// The instruction at this address.
Frame frame_of(std::uintptr_t address);

}  // namespace streamjam::inject
