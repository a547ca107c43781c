#include "host/attach/unwinder.hpp"

#include <elfutils/libdwfl.h>

#include "common/watch/trace.hpp"

namespace streamjam::watched {
namespace {

/// By the numbers that DWARF gives them.
bool set_registers(Dwfl_Thread* state, const PausedThreads::Thread& thread) {
#ifdef __x86_64__
  constexpr int stack_pointer = 7;
  const auto in_order = [](const user_regs_struct& all) {
    return std::pair{std::array<Dwarf_Word, 17>{all.rax, all.rdx, all.rcx, all.rbx, all.rsi, all.rdi, all.rbp,
                                                all.rsp, all.r8, all.r9, all.r10, all.r11, all.r12, all.r13,
                                                all.r14, all.r15, all.rip},
                     all.rip};
  };
#else
  constexpr int stack_pointer = 31;
  const auto in_order = [](const user_regs_struct& all) {
    std::array<Dwarf_Word, 32> words{};
    std::ranges::copy(all.regs, words.begin());
    words[stack_pointer] = all.sp;
    return std::pair{words, all.pc};
  };
#endif
  if (thread.registers) {
    const auto [words, instruction] = in_order(*thread.registers);
    dwfl_thread_state_register_pc(state, instruction);
    return dwfl_thread_state_registers(state, 0, static_cast<unsigned>(words.size()), words.data());
  }
  if (!thread.call) return false;
  dwfl_thread_state_register_pc(state, thread.call->instruction);
  return dwfl_thread_state_registers(state, stack_pointer, 1, &thread.call->stack_pointer);
}

const Dwfl_Callbacks* file_finders() {
  static const Dwfl_Callbacks finds_nothing{
      .find_elf = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, char**, Elf**) { return -1; },
      .find_debuginfo = [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word,
                           char**) { return -1; }};
  return &finds_nothing;
}

}  // namespace

Unwinder::Unwinder(const RemoteProcess& process)
    : process_(process), session_(dwfl_begin(file_finders()), dwfl_end) {
  for (const auto& module : process.modules)
    dwfl_report_elf(session_.get(), module.path.c_str(), module.path.c_str(), -1, module.bias, true);
  dwfl_report_end(session_.get(), nullptr, nullptr);
  static const Dwfl_Thread_Callbacks reader{
      .next_thread = [](Dwfl*, void*, void**) { return pid_t{0}; },
      .get_thread =
          [](Dwfl*, pid_t, void* self, void** thread) {
            *thread = &static_cast<Unwinder*>(self)->thread_;
            return true;
          },
      .memory_read =
          [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* self) {
            *word = static_cast<Unwinder*>(self)->process_.memory.read<Dwarf_Word>(address);
            return true;
          },
      .set_initial_registers =
          [](Dwfl_Thread* state, void* thread) {
            return set_registers(state, *static_cast<const PausedThreads::Thread*>(thread));
          }};
  dwfl_attach_state(session_.get(), nullptr, process.id, &reader, this);
}

std::vector<CodeAddress> Unwinder::frames_of(const PausedThreads::Thread& thread) {
  thread_ = thread;
  std::vector<Dwarf_Addr> addresses;
  const auto add = [](Dwfl_Frame* frame, void* found) -> int {
    auto& all = *static_cast<std::vector<Dwarf_Addr>*>(found);
    Dwarf_Addr address = 0;
    bool is_innermost = false;
    if (!dwfl_frame_pc(frame, &address, &is_innermost)) return DWARF_CB_ABORT;
    all.push_back(is_innermost ? address : address - 1);
    // The driver's own frames come first here, and there are dozens.
    return all.size() < 2 * most_native_frames ? DWARF_CB_OK : DWARF_CB_ABORT;
  };
  dwfl_getthread_frames(session_.get(), thread.id, add, &addresses);
  std::vector<CodeAddress> frames;
  frames.reserve(addresses.size());
  for (const Dwarf_Addr address : addresses) frames.push_back(process_.code_at(address));
  return frames;
}

}  // namespace streamjam::watched
