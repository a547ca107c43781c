#pragma once

#include "host/analysis/record/lines.hpp"
#include "host/analysis/record/names.hpp"

namespace streamjam::watched {

/// Gives a flag to each await in a script. Awaits share a flag if they are at one line, between the same two
/// parties, so that they can go into a loop.
class Flags {
 public:
  /// `thread_names` is by actor.
  Flags(const Script& script, ProgramNames& names, const std::vector<std::string>& thread_names);

  /// Call it before the lines are made, and then set_lines for each step in the order of its thread.
  void restart();
  Lines set_lines(const Script::Step& step, const std::string& comment);
  Line await_line(Index actor, const Script::Step& step, const std::string& comment);

  /// Fills in the values that the awaits need, once all threads have their lines. The n-th execution of an
  /// await can only wait for n times its count. An await that needs anything else gets a flag of its own, and
  /// then this returns false, and the lines must be made again.
  bool settle(Lines& lines);
  /// Those that are awaited and that nothing sets.
  [[nodiscard]] std::set<std::string> never_set() const;

 private:
  struct Wait {
    std::string base_name;
    std::string flag;
    /// How often it has been moved to another flag.
    int moves = 0;
    /// The value that its signal raises the flag to, or 0.
    std::uint64_t value = 0;
    bool is_for_any_setter = false;
  };

  void move_to_new_flag(const Line& await);

  std::vector<Wait> waits_;
  /// By signal, and then by the actor that waits.
  std::map<Index, std::map<Index, Index>> waits_by_signal_;
  std::map<std::string, std::uint64_t> values_;
  UniqueNames flag_names_;
};

}  // namespace streamjam::watched
