#pragma once

#include <set>

#include "common/driver/environment.hpp"
#include "common/journal/shared_memory.hpp"
#include "host/symbols/symbols.hpp"
#include "host/watch/observation.hpp"

namespace streamjam::watched {

/// Reads a process's journal, while it runs or after it has gone. A program with a stray pointer can write
/// anything there, so nothing read is trusted to be in range.
class TraceReader {
 public:
  /// Owns the descriptor. Throws std::runtime_error if it is not a journal of this version.
  explicit TraceReader(int descriptor);

  [[nodiscard]] const Trace& trace() const {
    return *reinterpret_cast<const Trace*>(memory_.bytes().data());
  }
  [[nodiscard]] std::string_view text_at(std::uint32_t offset) const;
  /// The tuning variables that the process had, and the driver would take.
  [[nodiscard]] Environment environment() const;

  /// The threads alone, which is cheap.
  [[nodiscard]] Observation glance() const;
  /// The streams' work and its kernels too.
  [[nodiscard]] Observation observe();
  /// Also each thread's present name and its last calls, and the location of each site. This is slow.
  [[nodiscard]] Observation observe_in_full();
  void locate(const std::set<Id>& sites, Observation& observation);

 private:
  [[nodiscard]] Observation read_threads(std::uint64_t calls_each) const;
  void read_streams(Observation& observation);
  void note_kernel(Id kernel, Observation& observation);
  [[nodiscard]] CallStack stack_of(Id site) const;

  SharedMemory memory_;
  std::map<Id, std::string> kernel_names_;
  std::map<Id, Location> locations_;
};

}  // namespace streamjam::watched
