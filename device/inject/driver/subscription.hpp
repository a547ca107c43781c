#pragma once

namespace streamjam::inject {

/// Has CUPTI report the driver's calls from now on. `chosen` names its library, or is null. Throws
/// std::runtime_error with a reason for the user.
void subscribe(const char* chosen);

}  // namespace streamjam::inject
