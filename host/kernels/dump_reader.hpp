#pragma once

#include <optional>
#include <string_view>

#include "common/finding/kernel.hpp"

namespace streamjam::watched {

/// The kernels that a GPU core dump shows running. Nothing if the bytes are not a whole dump, as they are not
/// while the driver writes them.
std::optional<GpuView> read_dump(std::string_view bytes);

}  // namespace streamjam::watched
