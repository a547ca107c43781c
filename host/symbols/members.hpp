#pragma once

#include "host/symbols/die.hpp"

namespace streamjam::watched {

/// The way from a variable to the member that holds one of its bytes, such as ".shards[2].mutex". It does not
/// go into the standard library's types, so it is empty for a variable that is itself a mutex.
std::string path_to_member(Die variable, std::uint64_t offset);

}  // namespace streamjam::watched
