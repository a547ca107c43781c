#pragma once

#include "device/inject/driver/caller.hpp"

namespace streamjam::inject {

// These change the call's parameters, so that the program's function runs inside one that journals its start
// and end. CUPTI has no callback for either. If the driver ignored the change, the function would run as
// usual, and look as if it had not started.
void follow_host_function(Caller& caller, const cuLaunchHostFunc_params& parameters);
void follow_host_function(Caller& caller, const cuStreamAddCallback_params& parameters);

}  // namespace streamjam::inject
