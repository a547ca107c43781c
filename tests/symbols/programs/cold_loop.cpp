// Stands for a stripped interpreter. It prints its stack from the part of its loop that g++ sets apart as
// cold.

#include <utility>

#include "tests/symbols/programs/print_stack.hpp"

namespace {

volatile int instruction = 20;

[[gnu::cold, gnu::noinline]] void seldom(int number) {
  print_stack();
  instruction = number;
}

template <int... numbers>
[[gnu::always_inline]] inline void run_each(std::integer_sequence<int, numbers...> /*all*/) {
  ((instruction == numbers ? seldom(numbers) : void()), ...);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): It is CPython's name.
extern "C" [[gnu::noinline]] void _PyEval_EvalFrameDefault() {
  run_each(std::make_integer_sequence<int, 40>());
}

int main() {
  _PyEval_EvalFrameDefault();
  return instruction;
}
