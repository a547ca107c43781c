#pragma once

#include "device/inject/driver/process.hpp"

namespace streamjam::inject {

/// Has CUPTI call the handlers from now on. Throws std::runtime_error with a reason for the user.
void subscribe(Process& process);

}  // namespace streamjam::inject
