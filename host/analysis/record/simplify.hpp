#pragma once

#include "host/analysis/record/script.hpp"

namespace streamjam::watched {

/// Removes the steps that cannot matter to a hang: locks that hold nobody up, signals that order nothing, and
/// events that nobody waits for.
void simplify(Script& script);

/// Drops the steps from before `start`, except those that set the scene. Simplify it again afterwards.
void cut_before(Script& script, Stamp start);

}  // namespace streamjam::watched
