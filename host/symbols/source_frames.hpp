#pragma once

#include "host/symbols/debug_index.hpp"

namespace streamjam::watched {

/// A function as the source has it, and a line in it.
struct SourceFrame {
  /// What short_name() takes. Empty if DWARF does not say.
  std::string signature;
  std::string file;
  int line = 0;
};

/// The function at an address, and then each one that it was inlined into. Empty if DWARF does not cover it.
std::vector<SourceFrame> source_frames_at(DebugIndex& index, std::uint64_t address);

/// The function that holds an address, with the line of its definition.
std::optional<SourceFrame> definition_at(DebugIndex& index, std::uint64_t address);

std::string signature_of(DebugIndex& index, Die function);

}  // namespace streamjam::watched
