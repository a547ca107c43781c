#include "host/sweep/memory_needs.hpp"

#include <algorithm>
#include <fstream>
#include <limits>

#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam {
namespace {

/// See proc_meminfo(5).
std::uint64_t free_on_host() {
  std::ifstream file("/proc/meminfo");
  std::uint64_t kibibytes = 0;
  for (std::string word; file >> word;) {
    if (word == "MemAvailable:" && file >> kibibytes) return kibibytes << 10U;
  }
  return std::numeric_limits<std::uint64_t>::max();
}

}  // namespace

void check_memory_needs(const Plan& plan, std::uint64_t processes, const GpuReport& gpu) {
  // Roughly what a context takes on a large GPU, and a process with one on the host.
  constexpr std::uint64_t context_bytes = 600U << 20U;
  constexpr std::uint64_t process_bytes = 200U << 20U;
  std::uint64_t largest_copy = 0;
  for (const Op& op : plan.ops) {
    if (op.kind == OpKind::copy) largest_copy = std::max(largest_copy, op.work.transfer.bytes);
  }
  std::uint64_t on_gpu = largest_copy;
  std::uint64_t on_host = process_bytes + largest_copy;
  for (const Plan::Buffer& buffer : plan.buffers)
    (buffer.memory == Memory::pinned || buffer.memory == Memory::registered ? on_host : on_gpu) +=
        buffer.bytes;
  // What is free on the GPU was measured beside one context.
  on_gpu = (on_gpu * processes) + (context_bytes * (processes - 1));
  on_host *= processes;
  for (const auto& [place, needed, free] :
       {std::tuple{"GPU", on_gpu, gpu.free_bytes}, {"host", on_host, free_on_host()}}) {
    if (needed <= free) continue;
    throw InputError(text("a row{} needs about {} of {} memory, and {} is free",
                          processes > 1 ? text(" with {} processes", processes) : "", show_size(needed),
                          place, show_size(free)));
  }
}

}  // namespace streamjam
