#pragma once

#include <optional>
#include <set>

namespace streamjam::steer {

/// Where a call is after an edit, or nothing if it is gone. `before` has the lines of all calls like it in
/// its function, and `after` has those that there are now.
std::optional<int> line_after_edit(int line, std::set<int> before, const std::set<int>& after);

}  // namespace streamjam::steer
