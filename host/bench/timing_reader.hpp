#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "common/watch/timing.hpp"

namespace streamjam {

/// What one process's timing file says.
struct ProcessTiming {
  struct Work {
    watched::TimingRecord record;
    /// The call that queued it.
    watched::Id thread = 0;
    Stamp entered = 0;
  };

  /// Only work that ended, and whose call is known.
  std::vector<Work> work;
  std::map<watched::Id, std::string> names;
  std::string problem;
  std::uint64_t dropped = 0;
};

/// A file that is missing gives no work, and one that was cut short gives what it has.
ProcessTiming read_timing(const std::filesystem::path& file);

}  // namespace streamjam
