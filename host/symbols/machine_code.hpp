#pragma once

#include "host/symbols/symbol_table.hpp"

// What only the instructions can tell. These know x86-64, and find nothing in the code of other processors.
namespace streamjam::watched {

/// Whether a frame is the code to which a signal handler returns.
bool is_signal_return(const ElfFile& file, std::uint64_t address);

/// Every way in which a function can be entered. Each address is the last byte of an instruction.
struct Entrances {
  std::vector<std::uint64_t> calls;
  std::vector<std::uint64_t> jumps;
};

/// Nothing if the function is exported or its address may be taken, since then anything might call it. This
/// reads the whole file. Bytes that only look like an instruction may add an entrance, but none is missed.
std::optional<Entrances> entrances_of(const ElfFile& file, const Symbol& function);

/// Where the compiler has put the seldom run part of a large function. A stripped file has no name for it.
std::optional<Symbol> cold_part_of(const ElfFile& file, const Symbol& function);

}  // namespace streamjam::watched
