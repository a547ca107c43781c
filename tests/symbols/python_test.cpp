#include "tests/symbols/recorded.hpp"

namespace streamjam::testing {
namespace {

using PythonFrames = std::vector<CallStack::PythonFrame>;

Location with_python_frames(const PythonFrames& frames) {
  return Symbols().locate({.frames = addresses_from(stack_program("plain"), "python"), .python_frames = frames});
}

TEST(PythonStack, HasEachEntrysFramesInThePlaceOfTheInterpretersLoop) {
  const Location found = with_python_frames({{"/usr/lib/python3.12/threading.py", "wait", 1, false},
                                             {"/app/server.py", "callback", 2, true},
                                             {"/app/server.py", "handle", 3, false},
                                             {"/app/server.py", "<module>", 4, true},
                                             {"<frozen runpy>", "left_over", 5, true}});
  EXPECT_THAT(functions_of(found), ElementsAre("app::Queue::drain", "app::serve", "wait", "callback", "extension",
                                               "handle", "<module>", "main", "left_over"));
  EXPECT_THAT(users_functions_of(found),
              ElementsAre("app::Queue::drain", "app::serve", "callback", "extension", "handle", "<module>", "main"));
  EXPECT_EQ(found.function, "callback");
  EXPECT_EQ(found.file, "/app/server.py");
  EXPECT_EQ(found.line, 2);
}

TEST(PythonStack, WithNoneOfTheUsersFramesIsLocatedInAPackageOrElseInnermost) {
  PythonFrames frames{{"/usr/lib/python3.12/threading.py", "wait", 1, false},
                      {"/usr/lib/python3.12/queue.py", "get", 2, false}};
  EXPECT_EQ(with_python_frames(frames).function, "wait");
  frames.push_back({"/venv/lib/python3.12/site-packages/torch/loader.py", "fetch", 3, true});
  EXPECT_EQ(with_python_frames(frames).function, "fetch");
}

TEST(PythonStack, KeepsTheInterpretersFramesIfThereAreNoOthers) {
  EXPECT_THAT(functions_of(with_python_frames({})), Contains("_PyEval_EvalFrameDefault"));
}

TEST(PythonStack, OfTheSystemsInterpreterHasNoneOfItsFrames) {
  if (!std::filesystem::exists("/usr/bin/python3")) GTEST_SKIP() << "There is no Python.";
  const std::string code = text("-cimport ctypes; print_stack = ctypes.PyDLL(\"{}\").print_stack; "
                                "ctypes.CFUNCTYPE(None)(lambda: print_stack())()",
                                stack_program("libprint-stack.so"));
  const Location found = Symbols().locate({.frames = addresses_from("/usr/bin/python3", code),
                                           .python_frames = {{"a.py", "<lambda>", 1, true}, {"a.py", "<module>", 1, true}}});
  std::vector<std::string> owners;
  for (const StackFrame& frame : found.stack) {
    const bool is_ffi = frame.file.find("libffi") != std::string::npos;
    if (!is_ffi || owners.empty() || owners.back() != "libffi") owners.push_back(is_ffi ? "libffi" : frame.function);
  }
  EXPECT_THAT(owners, ElementsAre("libffi", "<lambda>", "libffi", "<module>"));
}

}  // namespace
}  // namespace streamjam::testing
