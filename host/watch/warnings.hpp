#pragma once

#include <vector>

#include "host/watch/trace_reader.hpp"
#include "host/watch/lost_time.hpp"

namespace streamjam::watched {

/// All of a process's warnings so far: one for each kind and line, the costliest first.
std::vector<Warning> collect_warnings(TraceReader& reader, const LostTime& lost_time, const Rules& rules);

}  // namespace streamjam::watched
