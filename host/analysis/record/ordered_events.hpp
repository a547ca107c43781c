#pragma once

#include "host/trace/history.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// An event at the time when it takes effect. A wait has one of these for each of its ends.
struct TimedEvent {
  Stamp time = 0;
  Event event;
  bool is_start_of_wait = false;
};

/// The events up to the moment of `observation`, in an order in which each wake-up comes before the step that
/// it lets through. With `adds_pending`, each piece of pending work has an event, however old it is. Every
/// thread and stream in the result is in the observation.
std::vector<TimedEvent> ordered_events(const History& history, const Observation& observation,
                                       bool adds_pending);

/// Tells a call from all others.
inline std::pair<Stamp, Id> key_of(const Entry& call) {
  return {call.entered, call.thread};
}

}  // namespace streamjam::watched
