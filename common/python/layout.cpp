#include "common/python/layout.hpp"

#include <array>
#include <string_view>

namespace streamjam::cpython {
namespace {

// clang-format off
constexpr std::array layouts{
    Layout{.minor = 10, .runtime_finalizer = 16, .runtime_gil = 352, .runtime_interpreters = 32, .interpreter_threads = 8,
           .thread_interpreter = 16, .thread_id = 176, .thread_frame = 24,
           .frame_previous = 24, .frame_code = 32, .frame_instruction = 96, .frame_locals = 352,
           .code_file = 104, .code_name = 112, .code_first_line = 40, .code_lines = 120,
           .ascii_header = 48, .unicode_header = 72},
    Layout{.minor = 11, .runtime_finalizer = 24, .runtime_gil = 360, .runtime_interpreters = 40, .interpreter_threads = 16,
           .thread_interpreter = 16, .thread_id = 152, .thread_frame = 56, .c_frame_frame = 8,
           .frame_previous = 48, .frame_code = 32, .frame_instruction = 56, .frame_owner = 69,
           .frame_is_entry = 68, .frame_locals = 72,
           .code_file = 112, .code_name = 120, .code_first_line = 72, .code_lines = 136,
           .code_first_traceable = 168, .code_instructions = 184,
           .ascii_header = 48, .unicode_header = 72},
    Layout{.minor = 12, .runtime_finalizer = 24, .runtime_interpreters = 40, .interpreter_threads = 72, .interpreter_gil = 384,
           .thread_interpreter = 16, .thread_id = 136, .thread_frame = 56, .c_frame_frame = 0,
           .frame_previous = 8, .frame_code = 0, .frame_instruction = 56, .frame_owner = 70, .frame_locals = 72,
           .code_file = 112, .code_name = 120, .code_first_line = 68, .code_lines = 136, .code_version = 92,
           .code_first_traceable = 176, .code_instructions = 192,
           .ascii_header = 40, .unicode_header = 56},
    // These publish the rest themselves.
    Layout{.minor = 13, .code_version = 92, .code_first_traceable = 184, .ascii_header = 40, .unicode_header = 56},
    Layout{.minor = 14, .code_version = 92, .code_first_traceable = 192, .ascii_header = 40, .unicode_header = 56},
};
// clang-format on

/// From 3.13 on, _PyRuntime begins with _Py_DebugOffsets, a list of 64-bit words. This says which word has a
/// field.
struct Published {
  Offset Layout::* field;
  int word_in_3_13;
  int word_in_3_14;
};

constexpr std::array published_fields{
    Published{&Layout::runtime_finalizer, 4, 4},    Published{&Layout::interpreter_gil, 14, 15},
    Published{&Layout::thread_interpreter, 22, 25}, Published{&Layout::thread_frame, 23, 26},
    Published{&Layout::thread_id, 24, 27},          Published{&Layout::frame_previous, 29, 32},
    Published{&Layout::frame_code, 30, 33},         Published{&Layout::frame_instruction, 31, 34},
    Published{&Layout::frame_locals, 32, 35},       Published{&Layout::frame_owner, 33, 36},
    Published{&Layout::code_file, 35, 40},          Published{&Layout::code_name, 36, 41},
    Published{&Layout::code_lines, 38, 43},         Published{&Layout::code_first_line, 39, 44},
    Published{&Layout::code_instructions, 43, 48},  Published{&Layout::runtime_interpreters, 5, 5},
    Published{&Layout::interpreter_next, 8, 8},     Published{&Layout::interpreter_threads, 9, 9},
};

std::uint64_t published_word(Address runtime, int word, Memory memory) {
  return memory.read<std::uint64_t>(runtime + (word * sizeof(std::uint64_t)));
}

bool publishes_offsets(Address runtime, Memory memory) {
  const auto cookie = memory.read<std::array<char, 8>>(runtime);
  return std::string_view(cookie.data(), cookie.size()) == "xdebugpy";
}

/// A build with other options, such as Py_TRACE_REFS, has its fields elsewhere.
bool fits(const Layout& layout, Address code_type, Memory memory) {
  using Name = std::array<char, 5>;
  const auto name = Memory{true, memory.process}.read<Name>(memory.read(code_type + offset::type_name));
  if (name != Name{"code"}) return false;
  if (layout.minor == 10) return true;
  const Address size = memory.read(code_type + offset::type_size);
  // Only these two fields lie between: _co_firsttraceable and co_extra.
  return size == layout.code_instructions && size == layout.code_first_traceable + (2 * sizeof(Address));
}

}  // namespace

bool is_free_threaded(int minor, Address runtime, Memory memory) {
  return minor >= 13 && publishes_offsets(runtime, memory) && published_word(runtime, 2, memory) != 0;
}

std::optional<Layout> layout_of(int minor, Address runtime, Address code_type, Memory memory) {
  if (minor < layouts.front().minor || minor > layouts.back().minor) return {};
  Layout layout = layouts[minor - layouts.front().minor];
  if (minor >= 13) {
    if (!publishes_offsets(runtime, memory) || is_free_threaded(minor, runtime, memory)) return {};
    for (const auto& [field, in_3_13, in_3_14] : published_fields)
      layout.*field = static_cast<Offset>(published_word(runtime, minor == 13 ? in_3_13 : in_3_14, memory));
  }
  if (!fits(layout, code_type, memory)) return {};
  return layout;
}

}  // namespace streamjam::cpython
