#pragma once

#include <pthread.h>

#include <optional>

#include "common/python/memory.hpp"

// Where CPython keeps what we read, on 64-bit Linux. The comments give the names in CPython's headers.
namespace streamjam::cpython {

using Offset = std::uint16_t;

/// These are the same in every version that has a Layout.
namespace offset {
inline constexpr Offset object_references = 0;  // ob_refcnt
inline constexpr Offset object_type = 8;        // ob_type
inline constexpr Offset object_length = 16;     // ob_size, or the length of a str
inline constexpr Offset object_fields = 16;     // sizeof(PyObject)
inline constexpr Offset bytes_content = 32;     // ob_sval
inline constexpr Offset string_state = 32;      // state
inline constexpr Offset thread_next = 8;        // next, in a PyThreadState
inline constexpr Offset type_name = 24;         // tp_name
inline constexpr Offset type_size = 32;         // tp_basicsize
inline constexpr Offset type_destructor = 48;   // tp_dealloc
inline constexpr Offset type_flags = 168;       // tp_flags
inline constexpr Offset type_base = 256;        // tp_base
inline constexpr Offset type_getter = 272;      // tp_descr_get
}  // namespace offset

/// A field that a version lacks is 0.
struct Layout {
  /// 12 for Python 3.12.
  int minor = 0;

  Offset runtime_finalizer = 0;     // _finalizing
  Offset runtime_gil = 0;           // ceval.gil, the structure itself
  Offset runtime_interpreters = 0;  // interpreters.head
  Offset interpreter_next = 0;      // next, which may be at 0
  Offset interpreter_threads = 0;   // tstate_head or threads.head
  Offset interpreter_gil = 0;       // ceval.gil, a pointer

  Offset thread_interpreter = 0;  // interp
  Offset thread_id = 0;           // thread_id
  Offset thread_frame = 0;        // frame, cframe or current_frame
  /// In 3.11 and 3.12, `thread_frame` leads to a _PyCFrame, which has the frame here.
  std::optional<Offset> c_frame_frame;

  Offset frame_previous = 0;     // f_back or previous
  Offset frame_code = 0;         // f_code or f_executable
  Offset frame_instruction = 0;  // f_lasti, which is an index, or else prev_instr or instr_ptr
  Offset frame_owner = 0;        // owner
  Offset frame_is_entry = 0;     // is_entry
  Offset frame_locals = 0;       // f_localsplus or localsplus

  Offset code_file = 0;             // co_filename
  Offset code_name = 0;             // co_name
  Offset code_first_line = 0;       // co_firstlineno
  Offset code_lines = 0;            // co_linetable
  Offset code_version = 0;          // co_version
  Offset code_first_traceable = 0;  // _co_firsttraceable
  Offset code_instructions = 0;     // co_code_adaptive

  Offset ascii_header = 0;    // sizeof(PyASCIIObject)
  Offset unicode_header = 0;  // sizeof(PyCompactUnicodeObject)
};

/// How CPython's _gil_runtime_state begins.
struct GilState {
  unsigned long interval;
  Address last_holder;
  int is_locked;
  unsigned long switches;
  pthread_cond_t condition;
  pthread_mutex_t mutex;
};

/// From 3.14 on, a frame's references to objects have flags in their low bits.
inline Address without_flags(Address reference) {
  return reference & ~Address{3};
}

/// `runtime` is the address of _PyRuntime, in Python 3.`minor`.
bool is_free_threaded(int minor, Address runtime, Memory memory);
/// Nothing, if this version or this build of it is not supported.
std::optional<Layout> layout_of(int minor, Address runtime, Address code_type, Memory memory);

}  // namespace streamjam::cpython
