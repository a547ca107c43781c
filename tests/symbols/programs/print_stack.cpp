#include "tests/symbols/programs/print_stack.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <iostream>

namespace {

void print_frames_from(int first) {
  std::array<void*, 200> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (int index = first; index < count; ++index) print_address(static_cast<char*>(frames[index]) - 1);
  _exit(0);
}

}  // namespace

void print_address(const void* address) {
  Dl_info about{};
  void* found = nullptr;
  if (dladdr1(address, &about, &found, RTLD_DL_LINKMAP) == 0) return;
  const auto* module = static_cast<link_map*>(found);
  const auto path = std::filesystem::canonical(*module->l_name == '\0' ? "/proc/self/exe" : module->l_name);
  std::cout << reinterpret_cast<std::uintptr_t>(address) - module->l_addr << ' ' << path.string() << '\n'
            << std::flush;
}

void print_stack() {
  print_frames_from(2);
}

void print_stack_of_caller() {
  print_frames_from(3);
}
