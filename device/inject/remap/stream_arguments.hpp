#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace streamjam::inject {

/// Which argument is the stream that the function works in. `symbol` is the name by which the driver exports
/// it, without the suffix of its per-thread build.
std::optional<std::uint8_t> stream_argument_of(std::string_view symbol);

}  // namespace streamjam::inject
