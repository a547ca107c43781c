#pragma once

#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Turns the names that threads have into those of a report, in which no two live threads have the same.
void tell_threads_apart(Observation& observation, std::string_view program, pid_t process,
                        bool is_main_first);

}  // namespace streamjam::watched
