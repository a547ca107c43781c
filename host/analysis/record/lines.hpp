#pragma once

#include <string>
#include <vector>

#include "common/base/index.hpp"

namespace streamjam::watched {

/// One step of a scenario, before it is printed.
struct Line {
  enum class Form : std::uint8_t {
    /// `words` is the whole step.
    plain,
    /// `words` is its stream.
    callback,
    loop,
    /// `words` is the kind of memory. The buffer gets its name as it is printed.
    free,
    /// `words` is the stream. The flag gets its name as it is printed.
    wait_value,
    write_value,
    /// `words` is the flag.
    await,
  };

  Form form = Form::plain;
  std::string words;
  std::string comment;
  std::vector<Line> body;
  /// For a loop.
  std::uint64_t rounds = 1;
  /// For an await: the value of its flag that each of its executions needs, and what Flags calls that wait.
  std::vector<std::pair<std::uint64_t, Index>> needs;
};

using Lines = std::vector<Line>;

/// Turns steps that repeat into loops.
void roll_up(Lines& lines);

/// Roughly how long they are in print.
Index count_lines(const Lines& lines);

}  // namespace streamjam::watched
