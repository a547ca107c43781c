// This thread's Python stack.

#include <array>
#include <bit>
#include <utility>

#include "common/python/objects.hpp"
#include "device/inject/python/code_identity.hpp"
#include "device/inject/python/python.hpp"
#include "device/inject/python/walk.hpp"

namespace streamjam::inject::python {
namespace {

// With any other model, a thread's first use may allocate.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool reads_carefully = false;

template <bool IsCareful>
[[gnu::noinline, gnu::flatten]] std::uint64_t key_of_frames(const Interpreter& python) {
  constexpr Memory memory{IsCareful};
  // Any large odd numbers would do.
  constexpr std::uint64_t spread_place = 0x9e3779b97f4a7c15;
  constexpr std::uint64_t spread_key = 0xd6e8feb86659fd93;
  std::uint64_t key = 0;
  walk_frames(python, memory, frames_in_key, [&](const RunningFrame& frame) {
    const std::uint64_t generation = generation_of(frame.code, python.layout, memory);
    const std::uint64_t place = (generation << 32) + static_cast<std::uint64_t>(frame.instruction);
    key = (std::rotl(key, 29) ^ (frame.code + (place * spread_place))) * spread_key;
  });
  return key;
}

}  // namespace

CarefulReads::CarefulReads() : was_careful_(std::exchange(reads_carefully, true)) {}
CarefulReads::~CarefulReads() {
  reads_carefully = was_careful_;
}

std::uint64_t stack_key() {
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr) return 0;
  return reads_carefully ? key_of_frames<true>(*python) : key_of_frames<false>(*python);
}

void visit_frames(std::size_t most, void (*visit)(const Frame& frame, void* context), void* context) {
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr) return;
  const Layout& layout = python->layout;
  const Memory memory{reads_carefully};
  // A signal's handler may have a small stack.
  std::array<char, 1024> file{};
  std::array<char, 256> function{};
  walk_frames(*python, memory, most, [&](const RunningFrame& frame) {
    visit({text_of(memory.read(frame.code + layout.code_file), file, layout, memory),
           text_of(memory.read(frame.code + layout.code_name), function, layout, memory),
           line_of(frame.code, frame.instruction, layout, memory), is_entry(frame.address, layout, memory)},
          context);
  });
}

}  // namespace streamjam::inject::python
