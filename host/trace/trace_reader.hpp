#pragma once

#include <memory>

#include "common/driver/environment.hpp"
#include "common/journal/shared_memory.hpp"
#include "host/symbols/symbols.hpp"
#include "host/trace/history.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Reads a process's trace, while it runs or after it has gone. A program with a stray pointer can write
/// anything there, so nothing read is trusted to be in range.
class TraceReader {
 public:
  // Both of these own the descriptor, and throw std::runtime_error if it is not that part of a trace.
  explicit TraceReader(int descriptor);
  void add_gpu_trace(int descriptor);

  [[nodiscard]] const Trace& trace() const { return *reinterpret_cast<const Trace*>(memory_.bytes().data()); }
  /// nullptr until the process has started CUDA.
  [[nodiscard]] GpuTrace* gpu_trace() const {
    return gpu_memory_ ? reinterpret_cast<GpuTrace*>(gpu_memory_->bytes().data()) : nullptr;
  }
  [[nodiscard]] std::string_view text_at(Text offset) const;
  [[nodiscard]] std::string problem() const;
  /// The tuning variables that the process had, and the driver would take.
  [[nodiscard]] Environment environment() const;

  /// An observation of the threads alone, with the last `calls_each` calls of each.
  [[nodiscard]] Observation read_threads(std::uint64_t calls_each = 1) const;
  /// Adds the streams' work and its kernels.
  void read_streams(Observation& observation);
  [[nodiscard]] std::vector<Observation::Happening> read_incidents() const;

  void drain_into(History& history, std::size_t most) const {
    history.drain(*reinterpret_cast<Trace*>(memory_.bytes().data()), most);
  }
  /// A kernel's name, as reports give it.
  const std::string& name_of_kernel(Id kernel);

  [[nodiscard]] CallStack stack_of(Id site) const;
  [[nodiscard]] CodeAddress code_at(Frame frame) const;
  /// For an address in the process. Its module is empty unless some stack has passed through that module.
  [[nodiscard]] CodeAddress code_at(std::uint64_t address) const;

 private:
  void note_kernel(Id kernel, Observation& observation);

  SharedMemory memory_;
  std::unique_ptr<SharedMemory> gpu_memory_;
  std::map<Id, std::string> kernel_names_;
};

}  // namespace streamjam::watched
