#include "host/steer/place.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam::steer {
namespace {

/// Headers and Python's own modules have lines. A library that was shipped as a binary has none. The driver
/// is the caller only of a callback that has ended in a tail call.
bool is_in_other_library(const StackFrame& frame) {
  const std::string_view file = file_name(frame.file);
  return frame.line == 0 && !frame.function.starts_with("std::") && !file.starts_with("libstdc++") &&
         !file.starts_with("libc++") && !file.starts_with("libc.so") && !file.starts_with("libpython") &&
         !file.starts_with("python") && !file.starts_with("libcuda.so");
}

bool is_same_function(const Place::Frame& one, const Place::Frame& other) {
  return one.function == other.function && one.file == other.file;
}

/// Python's locks are semaphores of the C library, whose names mean nothing to the author of a script.
std::string call_in_words(const Place& place) {
  if (!place.within.empty())
    return place.is_in_driver() ? place.within : text("{} inside {}", place.call, place.within);
  if (!place.call.starts_with("sem_") || place.frames.empty() || !place.frames.front().file.ends_with(".py"))
    return place.call;
  return place.call == "sem_post" ? "release()" : "acquire()";
}

/// Whether `part` is `whole` with some frames left out. If `whole` was cut off, `part` may go further out.
bool is_part_of(const std::vector<Place::Frame>& part, const std::vector<Place::Frame>& whole) {
  auto next = part.begin();
  for (const Place::Frame& frame : whole) {
    if (next != part.end() && is_same_function(*next, frame)) ++next;
  }
  const bool has_reached_cut = whole.size() == Place::most_frames && next != part.begin() &&
                               is_same_function(*std::prev(next), whole.back());
  return next == part.end() || has_reached_cut;
}

}  // namespace

bool Place::is_like(const Place& other) const {
  return call == other.call && within == other.within &&
         std::ranges::equal(frames, other.frames, is_same_function);
}

bool Place::is_like_but_for_lost_callers(const Place& other) const {
  if (frames.empty() || other.frames.empty()) return is_like(other);
  return call == other.call && within == other.within &&
         is_same_function(frames.front(), other.frames.front()) &&
         (is_part_of(frames, other.frames) || is_part_of(other.frames, frames));
}

Place place_of(const std::string& call, const watched::Location& location) {
  Place place{.call = call, .within = location.call != call ? location.call : ""};
  for (const StackFrame& frame : location.stack) {
    if (frame.is_users && place.frames.size() < Place::most_frames) {
      place.frames.push_back({frame.function, std::string(file_name(frame.file)), frame.line});
    } else if (!place.is_in_driver() && place.frames.empty() && place.within.empty() &&
               is_in_other_library(frame)) {
      place.within = text("{} ({})", frame.function, file_name(frame.file));
    }
  }
  return place;
}

std::string in_words(const Place& place) {
  std::string words = call_in_words(place);
  if (place.frames.empty()) return words;
  const auto& [function, file, line] = place.frames.front();
  return words +
         (line > 0 ? text(" at {}:{} in {}", file, line, function) : text(" in {} ({})", function, file));
}

}  // namespace streamjam::steer
