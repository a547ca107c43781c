#pragma once

#include <set>

#include "host/trace/kernel_view.hpp"
#include "host/trace/trace_reader.hpp"

namespace streamjam::watched {

/// Makes observations of one process, each kind at a higher cost than the one before.
class Observer {
 public:
  /// Owns the descriptor of the trace, and throws as TraceReader does. `symbols` must outlive this.
  Observer(pid_t process, int descriptor, Symbols& symbols)
      : reader(descriptor), process_(process), symbols_(symbols), kernel_(process) {}

  /// The threads alone, as the trace has them.
  [[nodiscard]] Observation glance() const { return reader.read_threads(); }
  /// The streams' work too.
  [[nodiscard]] Observation observe();
  /// Also what the kernel adds, where that could show a hang.
  [[nodiscard]] Observation examine();
  /// Everything, with names and lines.
  [[nodiscard]] Observation observe_in_full();
  /// Adds the incidents and the names to an earlier observation.
  void name_all(Observation& observation);
  const Location& locate(Id site);
  /// Empty unless the address lies in a global variable.
  std::string name_of_variable(std::uint64_t address);

  /// Sends stack_signal to threads whose stack the trace lacks, and waits a moment for them. The signal can
  /// cut a system call short, so unless the process `is_about_to_end`, a thread in such a call is left alone.
  void ask_for_stacks(bool is_about_to_end);
  /// From now on nothing is asked of the kernel, which may give the process's id to another.
  void note_end() { has_ended_ = true; }

  TraceReader reader;

 private:
  void name_threads(Observation& observation) const;
  void name_awaited_objects(Observation& observation);
  Location locate_hold(Id thread, std::uint64_t object, const std::vector<MemoryMapping>& mappings);
  CodeAddress code_at(std::uint64_t address, const std::vector<MemoryMapping>& mappings);

  pid_t process_;
  Symbols& symbols_;
  KernelView kernel_;
  std::map<Id, Location> locations_;
  Stamp asked_for_stacks_ = never;
  bool has_ended_ = false;
};

}  // namespace streamjam::watched
