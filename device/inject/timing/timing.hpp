#pragma once

namespace streamjam::inject {

/// Begins to time the process's GPU work, if timing_variable asks for that. Call it once, when the hooks have
/// begun to follow CUDA. If it cannot start, the timing file says why, and the program goes on.
void start_timing();

}  // namespace streamjam::inject
