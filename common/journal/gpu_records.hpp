#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define STREAMJAM_HOST_AND_DEVICE __host__ __device__
#else
#define STREAMJAM_HOST_AND_DEVICE
#endif

// The part of the journal that kernels read and write, through mapped host memory. nvcc compiles this.
namespace streamjam {

struct alignas(128) Control {
  /// The watchdog counts here. A waiting kernel gives up once it has stood still for `lease_nanoseconds`.
  std::uint32_t heartbeat;
  /// Once set, every kernel and worker ends as soon as it can.
  std::uint32_t released;
  std::uint64_t lease_nanoseconds;
};

enum class FaultKind : std::uint8_t { none, out_of_order, wrong_version, lease_expired };

/// The first thing that a kernel found wrong. `kind` is written last.
struct alignas(64) Fault {
  FaultKind kind;
  std::uint32_t op;
  std::uint32_t buffer;
  std::uint32_t expected;
  std::uint32_t seen;
};

/// Sets of numbers, a byte each, so that the GPU needs no atomic operation across PCIe.
struct GpuFigures {
  static constexpr std::uint32_t size = 1024;
  // NOLINTBEGIN(modernize-avoid-c-arrays): device code cannot index a std::array.
  std::uint8_t kernels_at_once[size];
  std::uint8_t sms[size];
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// A lane's kernels and callbacks are numbered from 1, modulo 2^32.
struct alignas(64) LaneProgress {
  /// The last kernel that reported its first block, and the last that reported all its blocks.
  std::uint32_t started;
  std::uint32_t resident;
  std::uint32_t finished;
  /// Changes as a grid too large for the GPU goes on.
  std::uint32_t wave;
  std::uint32_t callbacks_started;
  std::uint32_t callbacks_finished;
};

/// When a kernel ran, by the GPU's clock. Until it has ended, `end` is earlier than `begin`.
struct KernelSpan {
  std::uint64_t begin;
  std::uint64_t end;
  std::uint32_t op;
};

/// What a lane's kernels record for a timeline, besides their spans.
struct alignas(64) LaneSpans {
  std::uint32_t started;
  std::uint8_t sms[GpuFigures::size];  // NOLINT(modernize-avoid-c-arrays)
};

/// In a replay, a lane's kernels wait here for their cue to end. Only a replay uses it.
struct alignas(64) LaneGate {
  /// The blocks that may end: see `block_at_gate`. The host writes it.
  std::uint64_t open_until;
  /// How many kernels have started, and how many have ended.
  std::uint32_t started;
  std::uint32_t ended;
};

/// Orders all the blocks of a lane: by the kernels before theirs, and then by their arrival, from 0.
STREAMJAM_HOST_AND_DEVICE constexpr std::uint64_t block_at_gate(std::uint32_t kernels_before,
                                                                std::uint32_t arrival) {
  return (std::uint64_t{kernels_before} << 32U) + arrival;
}

}  // namespace streamjam
