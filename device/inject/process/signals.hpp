#pragma once

// Where the program leaves a signal at its default action, the library has a handler of its own in that
// place. For a fatal signal it records every thread's stack and then lets the signal do what it would have.
// The program is told that the action is still the default.
namespace streamjam::inject {

/// Call it once, in a process that has a trace and in which the hooks take effect.
void take_default_signals();

/// Once a fatal signal is being handled, this waits for it to end the process, so that no other thread ends
/// the process first in another way.
void stand_by_if_dying();

}  // namespace streamjam::inject
