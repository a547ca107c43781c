#pragma once

#include "host/symbols/symbol_table.hpp"

// What only the instructions can tell. These know x86-64, and find nothing in the code of other processors.
namespace streamjam::watched {

/// Whether a frame is the code to which a signal handler returns.
bool is_signal_return(const ElfFile& file, std::uint64_t address);

/// Whether the address lies within a direct call of the function.
bool is_call_of(const ElfFile& file, std::uint64_t address, const Symbol& function);

/// An address within the one jump to a function, if every other way into it is a direct call. Nothing if the
/// function is exported or its address may be taken, since then anything might jump to it. This reads the
/// whole file.
std::optional<std::uint64_t> find_only_jump(const ElfFile& file, const Symbol& function);

/// Where the compiler has put the seldom run part of a large function. A stripped file has no name for it.
std::optional<Symbol> cold_part_of(const ElfFile& file, const Symbol& function);

}  // namespace streamjam::watched
