#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/index.hpp"
#include "common/input/input_error.hpp"
#include "common/text/enum_names.hpp"

// What a `--kernels` file says of a program's kernels. docs/ci.md describes the file.
namespace streamjam::stand_in {

/// A number or an address that a description uses. Everything else refers to one by its place in
/// KernelDescription::operands.
struct Operand {
  /// A `variable` is one of the program's `__device__` variables. A `flag` exists only in the file.
  enum class Kind : std::uint8_t { number, argument, variable, flag };

  Kind kind = Kind::number;
  bool is_address = false;
  /// The number itself, or the argument's place from 0.
  std::int64_t number = 0;
  /// Where the value lies within an argument that is a struct.
  std::uint64_t offset = 0;
  /// The size of the value, or for an address, of the word there. If 0, it follows from the kernel's type.
  std::uint64_t bytes = 0;
  std::string name;
  Position position;
};

/// What a kernel does with one word of memory.
struct WordUse {
  /// `counts` waits until the word reaches the value times the number of this launch.
  enum class Kind : std::uint8_t { reaches, equals, counts, stores, adds };

  Kind kind = Kind::reaches;
  Index address = no_index;
  Index value = no_index;
};

enum class KernelFault : std::uint8_t { none, failed_assert, illegal_address };

constexpr std::string_view name_of(KernelFault value) {
  switch (value) {
    case KernelFault::none: break;
    case KernelFault::failed_assert: return "assert";
    case KernelFault::illegal_address: return "illegal-address";
  }
  return {};
}

struct KernelLength {
  enum class Kind : std::uint8_t { unstated, between, counted, forever };

  Kind kind = Kind::unstated;
  /// For `counted`, the length is `least` times the operand.
  Duration least{};
  Duration most{};
  Index operand = no_index;
};

/// What some of a kernel's launches do, in the order of these members.
struct KernelCase {
  struct Condition {
    Index operand = no_index;
    std::int64_t value = 0;
  };

  std::vector<Condition> conditions;
  /// If not 0, the case holds only for this launch of the kernel, counted from 1.
  std::uint64_t launch = 0;

  std::vector<WordUse> announces;
  std::vector<WordUse> waits;
  KernelLength takes;
  KernelFault fault = KernelFault::none;
  std::vector<WordUse> sets;
};

struct KernelDescription {
  std::string name;
  Position position;
  std::vector<Operand> operands;
  /// A launch follows the first case that holds for it.
  std::vector<KernelCase> cases;
  std::uint64_t stack_bytes = 0;
  bool prints = false;
};

}  // namespace streamjam::stand_in
