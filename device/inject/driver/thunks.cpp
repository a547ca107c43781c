#include "device/inject/driver/thunks.hpp"

#include "device/inject/core/trace_writer.hpp"

// Each thunk takes 16 bytes. The first ones have the driver's names, for programs that link it.
// clang-format off
// NOLINTNEXTLINE(clang-diagnostic-overlength-strings): it lists every function of the driver.
asm(R"(
  .pushsection .text
  .set .Lnumber, 0
  .macro streamjam_thunk
)"
#ifdef __x86_64__
R"(
    endbr64
    movl $.Lnumber, %r11d
    jmp .Lpass_number
)"
#elif defined(__aarch64__)
R"(
    hint 34  // bti c
    mov x16, #.Lnumber
    fmov d7, x16
    b streamjam_hook
)"
#else
#error "There are no thunks for this processor."
#endif
R"(
    .balign 16
    .set .Lnumber, .Lnumber + 1
  .endm
  .balign 16
  .globl streamjam_thunks
  .hidden streamjam_thunks
streamjam_thunks:
  .cfi_startproc
)"
#define STREAMJAM_DRIVER_NAME(name) \
  ".globl " name "\n.type " name ", %function\n.size " name ", 16\n" name ":\nstreamjam_thunk\n"
#include <driver_names.inc>
#undef STREAMJAM_DRIVER_NAME
R"(
  .rept 4096 - .Lnumber
    streamjam_thunk
  .endr
)"
#ifdef __x86_64__
R"(
.Lpass_number:
  leaq streamjam_tiny_targets(%rip), %r10
  movq (%r10,%r11,8), %r10
  testq %r10, %r10
  jz 1f
  movq %r10, %rcx
  jmp streamjam_tiny_hook
1:
  movq %r11, %xmm7
  jmp streamjam_hook
)"
#endif
R"(
  .cfi_endproc
  .popsection
)");
// clang-format on

namespace streamjam::inject {

constexpr std::size_t most_thunks = 4096;
extern "C" [[gnu::visibility("hidden")]] std::array<std::array<std::byte, 16>, most_thunks> streamjam_thunks;
extern "C" {
[[gnu::used]] constinit std::array<std::atomic<const Target*>, most_thunks> streamjam_tiny_targets{};
}

namespace {

/// They are plain letters, since pointers would have to be relocated in every process.
// NOLINTNEXTLINE(modernize-avoid-c-arrays): only an array can count its own elements.
constexpr decltype(Target::symbol) exported_names[]{
#define STREAMJAM_DRIVER_NAME(name) {name},
#include <driver_names.inc>
#undef STREAMJAM_DRIVER_NAME
};

constinit std::array<Target, most_thunks> targets{};
constinit std::atomic<std::size_t> thunks_used = std::size(exported_names);

}  // namespace

void Target::lead_to(void* address, std::string_view exported_as) {
  exported_as.copy(symbol.data(), symbol.size() - 1);
  exported_as.substr(0, exported_as.find('_')).copy(name.data(), name.size() - 1);
  real = address;
}

Target& target_of(std::size_t thunk) {
  return targets[thunk];
}

Target& target_at(const void* thunk) {
  const auto* const code = static_cast<const decltype(streamjam_thunks)::value_type*>(thunk);
  return targets[static_cast<std::size_t>(code - streamjam_thunks.data())];
}

void use_tiny_hook(const Target& target) {
  streamjam_tiny_targets[static_cast<std::size_t>(&target - targets.data())] = &target;
}

const char* exported_name(std::size_t thunk) {
  return exported_names[thunk].data();
}

void* known_thunk_for(void* real, std::string_view name) {
  if (is_thunk(real)) return real;
  for (std::size_t thunk = 0; thunk < std::min(thunks_used.load(), most_thunks); ++thunk) {
    if (targets[thunk].real != real) continue;
    // A linker may give two functions one address.
    if (targets[thunk].symbol.data() == name || targets[thunk].name.data() == name)
      return &streamjam_thunks[thunk];
  }
  return nullptr;
}

void* thunk_for(void* real, std::string_view symbol) {
  if (void* known = known_thunk_for(real, symbol)) return known;
  const std::size_t thunk = thunks_used++;
  if (thunk >= most_thunks) {
    if (attached_trace != nullptr)
      report_problem("it uses too many of the driver's functions, and some are not followed");
    return real;
  }
  targets[thunk].lead_to(real, symbol);
  return &streamjam_thunks[thunk];
}

bool is_thunk(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(&streamjam_thunks) <
         sizeof streamjam_thunks;
}

}  // namespace streamjam::inject
