#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "common/input/node.hpp"
#include "common/stand_in/kernels.hpp"

namespace streamjam::stand_in {

inline constexpr int kernels_version = 1;
inline constexpr int most_gpus = 16;

/// The keys of the file's mappings. The schema lists the same.
namespace keys {
inline constexpr std::array<std::string_view, 3> file{"version", "gpus", "kernels"};
inline constexpr std::array<std::string_view, 8> kernel{"when",   "announces", "waits", "takes",
                                                        "faults", "sets",      "stack", "prints"};
inline constexpr std::array<std::string_view, 4> wait{"at", "reaches", "equals", "bytes"};
inline constexpr std::array<std::string_view, 4> write{"at", "to", "adds", "bytes"};
inline constexpr std::array<std::string_view, 3> argument{"arg", "offset", "bytes"};
inline constexpr std::array<std::string_view, 2> counted_time{"count", "each"};
}  // namespace keys

struct KernelsFile {
  std::vector<KernelDescription> kernels;
  std::uint64_t gpus = 1;
};

/// Throws InputError, with the position of the fault.
KernelsFile read_kernels(const Node& document);

}  // namespace streamjam::stand_in
