#pragma once

#include "common/python/layout.hpp"

namespace streamjam::cpython {

struct Runtime {
  Layout layout;
  /// The addresses of _PyRuntime and PyCode_Type.
  Address runtime = 0;
  Address code_type = 0;
};

/// A frame that a traceback would show.
struct RunningFrame {
  Address address = 0;
  Address code = 0;
  /// Counted in units of two bytes. It is negative before the first.
  std::int64_t instruction = 0;
};

/// From 3.12 on, the interpreter pushes a frame of its own each time that native code enters its loop.
inline bool is_shim(Address frame, const Layout& layout, Memory memory) {
  constexpr std::uint8_t first_native_owner = 3;
  return layout.minor >= 12 && memory.read<std::uint8_t>(frame + layout.frame_owner) >= first_native_owner;
}

/// Whether native code called the frame, so that the interpreter's loop was entered anew for it.
inline bool is_entry(Address frame, const Layout& layout, Memory memory) {
  if (layout.minor == 10) return true;
  if (layout.minor == 11) return memory.read<std::uint8_t>(frame + layout.frame_is_entry) != 0;
  const Address previous = memory.read(frame + layout.frame_previous);
  return previous == 0 || is_shim(previous, layout, memory);
}

/// Nothing for a shim, or for a frame that is still being set up or is being destroyed.
[[gnu::always_inline]] inline std::optional<RunningFrame> as_running(Address frame, const Runtime& python,
                                                                     Memory memory) {
  constexpr std::uint8_t owned_by_generator = 1;
  const Layout& layout = python.layout;
  if (is_shim(frame, layout, memory)) return {};
  const Address code = without_flags(memory.read(frame + layout.frame_code));
  if (code == 0 || memory.read(code + offset::object_type) != python.code_type ||
      memory.read<std::uint32_t>(code + offset::object_references) == 0)
    return {};
  if (layout.minor == 10)
    return RunningFrame{frame, code, memory.read<int>(frame + layout.frame_instruction)};
  const Address first = code + layout.code_instructions;
  const auto instruction =
      static_cast<std::int64_t>(memory.read(frame + layout.frame_instruction) - first) >> 1;
  if (instruction < memory.read<int>(code + layout.code_first_traceable) &&
      memory.read<std::uint8_t>(frame + layout.frame_owner) != owned_by_generator)
    return {};
  return RunningFrame{frame, code, instruction};
}

/// Visits at most `most` of a thread's frames, from `innermost` outwards. It is inlined so that a caller's
/// constant `memory` removes the careful reads from the loop.
[[gnu::always_inline]] inline void walk_frames_from(Address innermost, const Runtime& python, Memory memory,
                                                    std::size_t most, auto&& visit) {
  // Half-made frames may form a ring.
  int skips_left = 4096;
  for (Address frame = innermost; frame != 0 && most > 0 && skips_left > 0;
       frame = memory.read(frame + python.layout.frame_previous)) {
    if (const auto running = as_running(frame, python, memory)) {
      visit(*running);
      --most;
    } else {
      --skips_left;
    }
  }
}

}  // namespace streamjam::cpython
