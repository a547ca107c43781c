#pragma once

#include "host/symbols/elf_file.hpp"
#include "host/symbols/range_map.hpp"

namespace streamjam::watched {

struct Symbol {
  /// Still mangled. It has no version, and no suffix such as ".cold".
  std::string_view name;
  std::uint64_t start = 0;
  std::uint64_t size = 0;
};

/// The functions and variables of a file, sorted by address. The file must outlive it.
class SymbolTable {
 public:
  SymbolTable() = default;
  /// Reads the full table, or the exported symbols if the file was stripped.
  explicit SymbolTable(const ElfFile& file);

  /// Only a symbol whose size covers the address. The nearest one before it may be another function.
  [[nodiscard]] std::optional<Symbol> at(std::uint64_t address) const;
  /// The name must match with its suffix. This reads the whole table.
  [[nodiscard]] std::optional<Symbol> named(std::string_view name) const;

 private:
  [[nodiscard]] std::optional<Symbol> symbol(int index) const;

  Elf_Data* entries_ = nullptr;
  /// Each name ends with a zero byte.
  std::string_view names_;
  RangeMap<int> by_address_;
};

}  // namespace streamjam::watched
