// Usage: embedder LIBPYTHON
// Loads an interpreter late and privately, runs it twice, and closes it. It prints its stack at each stage.

#include <dlfcn.h>

#include <cstdio>

#include "tests/python/stack_text.hpp"

namespace {

void print_stack(const char* stage) {
  const bool has_key = streamjam::inject::python::stack_key() != 0;
  std::printf("%s: %s %s\n", stage, has_key ? "key" : "no key", streamjam::testing::stack_text().c_str());
}

}  // namespace

int main(int count, char** arguments) {
  streamjam::inject::python::look_for_interpreter();
  print_stack("not loaded");
  void* library = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr) return 2;
  streamjam::inject::python::look_for_interpreter();
  print_stack("loaded");

  using Hook = int (*)(const char*, void*, void*);
  const auto add_audit_hook = reinterpret_cast<int (*)(Hook, void*)>(dlsym(library, "PySys_AddAuditHook"));
  const auto run = reinterpret_cast<int (*)(const char*)>(dlsym(library, "PyRun_SimpleString"));
  const auto initialize = reinterpret_cast<void (*)()>(dlsym(library, "Py_Initialize"));
  const auto finalize = reinterpret_cast<void (*)()>(dlsym(library, "Py_Finalize"));
  // Extension modules such as ctypes cannot link to a private interpreter, so Python calls back by an audit.
  const Hook on_audit = [](const char* event, void*, void*) {
    if (std::string_view(event) == "print_stack") print_stack("running");
    return 0;
  };
  for (int round = 0; round < 2; ++round) {
    initialize();
    add_audit_hook(on_audit, nullptr);
    run("import sys\nsys.audit('print_stack')");
    finalize();
    print_stack("finalized");
  }
  dlclose(library);
  print_stack("closed");
}
