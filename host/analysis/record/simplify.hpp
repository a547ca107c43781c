#pragma once

#include "host/analysis/record/script.hpp"

namespace streamjam::watched {

/// Removes the steps that cannot matter to a hang: locks that hold nobody up, signals that order nothing, and
/// events that nobody waits for.
void simplify(Script& script);

// Simplify a script again after either of these.

/// Keeps the stuck threads first.
void keep_threads(Script& script, Index most);
/// Drops the steps from before `start`, except those that set the scene.
void cut_before(Script& script, Stamp start);

}  // namespace streamjam::watched
