#pragma once

namespace streamjam::inject {

/// Call it once there is a journal.
void follow_mutexes();

}  // namespace streamjam::inject
