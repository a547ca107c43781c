#include "host/symbols/python_stack.hpp"

#include "host/symbols/names.hpp"

namespace streamjam::watched {
namespace {

/// Python 3.14 can be built with a function for each instruction. The loop may then leave no frame of its own.
bool is_instruction(const NativeFrame& frame) {
  return frame.symbol.starts_with("_TAIL_CALL_");
}

bool is_interpreters(const NativeFrame& frame) {
  // The names find an interpreter that is linked into another program.
  return frame.module_kind == ModuleKind::interpreter ||
         starts_with_any(frame.symbol, {"_Py", "PyEval_", "PyObject_", "PyRun_", "PyVectorcall_"});
}

}  // namespace

Stack merge_python_frames(const NativeFrames& native, const std::vector<CallStack::PythonFrame>& python) {
  Stack stack;
  auto next = python.begin();
  const auto add_frames_of_one_entry = [&] {
    for (bool is_done = false; !is_done && next != python.end(); ++next) {
      stack.push_back({.function = next->function,
                       .file = next->file,
                       .line = next->line,
                       .is_python = true,
                       .is_users = owner_of_python_file(next->file) == PythonOwner::user});
      is_done = next->is_entry;
    }
  };

  bool was_in_instruction = false;
  for (const NativeFrame& frame : native) {
    if (is_instruction(frame) || (frame.symbol == interpreter_loop && !was_in_instruction)) add_frames_of_one_entry();
    was_in_instruction = is_instruction(frame);
    if (python.empty() || !is_interpreters(frame)) stack.push_back(frame.shown);
  }
  while (next != python.end()) add_frames_of_one_entry();
  return stack;
}

}  // namespace streamjam::watched
