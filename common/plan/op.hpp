#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/input/input_error.hpp"
#include "common/plan/op_table.hpp"

namespace streamjam {

/// The stack sizes that kernels are built with. A launch gets the first that is large enough.
inline constexpr std::array<std::uint64_t, 4> stack_sizes{0, 4U << 10U, 16U << 10U, 64U << 10U};

/// How a kernel uses a buffer. Instead of data, a buffer holds a count of the writes to it. The kernel's n-th
/// execution expects to read a count of n, which shows whether it ran in the intended order.
struct Access {
  enum class Check : std::uint8_t { none, exactly, at_least };

  Index buffer = no_index;
  bool reads = false;
  bool writes = false;
  Check check = Check::none;
  /// Subtracted from the expected count. It is 1 for a kernel that also writes the buffer, because its own
  /// n-th write comes after its read.
  std::uint32_t lag = 0;

  /// Whether the `ordinal`-th read may see the buffer after this many writes. Both wrap around.
  [[nodiscard]] bool accepts(std::uint64_t ordinal, std::uint32_t writes_seen) const {
    const auto ahead = static_cast<std::int32_t>(writes_seen - static_cast<std::uint32_t>(ordinal - lag));
    return check == Check::none || ahead == 0 || (check == Check::at_least && ahead > 0);
  }
};

struct KernelTraits {
  Index announces = no_index;
  /// An index into Plan::cold_kernels, if the kernel is not yet loaded when the run begins.
  Index cold = no_index;
  /// An index into stack_sizes.
  Index stack = 0;
  bool prints = false;
  /// Whether the kernel tells the watchdog that it has started. Only kernels that may run for long do so.
  bool reports_start = false;
  /// Indices into Plan::set_ups: what the driver must set up before this kernel can run. The one that blocks
  /// most comes first.
  std::vector<Index> set_ups;
  std::vector<Access> accesses;
};

/// One step of one thread, with every name resolved.
struct Op {
  OpKind kind = OpKind::spin;
  Call call = Call::launch;
  /// The call passes stream 0, which is the legacy or the per-thread stream depending on how the calling code
  /// was compiled.
  bool passes_stream_zero = false;
  /// The op uses a stream or a buffer that some step creates or destroys, so it must check that this exists.
  bool checks_lifetime = false;
  /// A launch that waits for no flag and raises none.
  bool is_plain_launch = false;
  /// A launch that calls a function of the user's. If it has markers, which are two small kernels around the
  /// call, the journal shows all the function's work as one kernel.
  bool runs_function = false;
  bool has_markers = false;

  Index id = no_index;
  Index thread = no_index;
  /// The actor that performs the op. That is its thread, or for a step inside a callback, the callback actor
  /// of its lane. See Plan::Lane.
  Index actor = no_index;
  Index stream = no_index;
  Index lane = no_index;
  /// What the step acts on. OpRow::object says which of the plan's tables this indexes.
  Index object = no_index;
  /// An index into Plan::invocations, if the op runs a function or is one of the steps that describe a
  /// function.
  Index invocation = no_index;

  /// How many times the op runs in a row. For a loop, the number of rounds.
  std::uint64_t times = 1;
  /// How many times the op runs in the whole run, counting the loops around it.
  std::uint64_t total = 1;
  /// The number of rounds of the outermost loop around the op.
  std::uint64_t rounds = 1;

  /// The flag that the op waits for. Its n-th execution waits until the flag reaches n * `count`.
  Index waits = no_index;
  std::uint64_t count = 1;
  Raise sets;
  /// Every flag that one execution raises, including those raised by a graph's nodes or a callback's steps.
  std::vector<Raise> raises;

  /// The kernels and callbacks that one execution queues.
  std::uint32_t kernels = 0;
  std::uint32_t callbacks = 0;

  WorkTraits work;
  KernelTraits kernel;
  /// A kernel's `takes`, or the length of a sleep or a spin.
  Duration time{};

  Position position;
  /// The word after the step's verb. In `name` its variables are replaced, and `written` is as in the file.
  std::string name;
  std::string written;
  /// The verb and the name, for NVTX.
  std::string label;
  /// The CUDA function, or the verb of a host step.
  std::string_view function;

  /// Returns the round of the outermost loop in which an execution falls. Both count from 1.
  [[nodiscard]] std::uint64_t round_of(std::uint64_t ordinal) const {
    return ((ordinal - 1) / (total / rounds)) + 1;
  }
  [[nodiscard]] std::optional<std::uint64_t> round_if_in_loop(std::uint64_t ordinal) const {
    return rounds > 1 ? std::optional(round_of(ordinal)) : std::nullopt;
  }
};

}  // namespace streamjam
