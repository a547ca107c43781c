#pragma once

#include "host/symbols/debug_index.hpp"
#include "host/symbols/symbol_table.hpp"

namespace streamjam::watched {

/// A function that ends by jumping to another leaves no frame. This finds the jumps that led from the call at
/// `call` to the function with the symbol `callee`, innermost first. It gives an address within each jump.
///
/// It is empty if the call went straight there, or if DWARF allows more than one way. It is nothing if DWARF
/// does not say what was called, as for a call through a pointer.
std::optional<std::vector<std::uint64_t>> tail_calls_between(DebugIndex& index, const SymbolTable& symbols,
                                                             std::uint64_t call, std::string_view callee);

}  // namespace streamjam::watched
