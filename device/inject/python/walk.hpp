#pragma once

#include "device/inject/python/interpreter.hpp"

namespace streamjam::inject::python {

inline Address innermost_frame(const Interpreter& python, Memory memory) {
  const Layout& layout = python.layout;
  const Address link = read_from_own_state(python, layout.thread_frame, memory);
  if (link == 0 || !layout.c_frame_frame) return link;
  const Address frame = memory.read(link + *layout.c_frame_frame);
  // The outermost _PyCFrame is a part of the state, which may have been freed since.
  return read_from_own_state(python, layout.thread_frame, memory) == link ? frame : 0;
}

/// Visits at most `most` of this thread's frames, innermost first.
[[gnu::always_inline]] inline void walk_frames(const Interpreter& python, Memory memory, std::size_t most,
                                               auto&& visit) {
  walk_frames_from(innermost_frame(python, memory), python, memory, most, visit);
}

}  // namespace streamjam::inject::python
