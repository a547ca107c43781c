#pragma once

#include <map>
#include <memory>

#include "host/symbols/die.hpp"
#include "host/symbols/elf_file.hpp"
#include "host/symbols/range_map.hpp"

namespace streamjam::watched {

/// Finds entries in a file's DWARF. It reads a compilation unit only when it is asked about it, and then only
/// once. It does not need .debug_aranges, which clang leaves out.
class DebugIndex {
 public:
  /// Null if the file has no DWARF that can be read. The file must outlive the index.
  static std::unique_ptr<DebugIndex> open(const ElfFile& file);

  std::optional<Die> unit_at(std::uint64_t address);
  /// The function whose own code, with all that was inlined into it, holds the address.
  std::optional<Die> function_at(std::uint64_t address);
  /// The variable that starts at the address. In a large file, it may miss one that is in a unit not yet read.
  std::optional<Die> variable_at(std::uint64_t start);
  /// The namespace, class or function in which a namespace, class or function is declared.
  std::optional<Die> scope_of(Die die);

 private:
  using DwarfOwner = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;
  using DieRanges = std::vector<RangeMap<Die>::Range>;
  struct Unit {
    RangeMap<Die> functions;
    /// Pairs the place of an entry with that of its scope, in the order of the file.
    std::vector<std::pair<void*, void*>> scopes;
  };

  bool attach_shared_file(const ElfFile& file);
  void list_units();
  const Unit& read_unit(Die top);
  void read_children(Die parent, void* scope, int depth, Unit& unit, DieRanges& functions);

  std::optional<ElfFile> shared_file_;
  DwarfOwner shared_dwarf_{nullptr, dwarf_end};
  DwarfOwner dwarf_{nullptr, dwarf_end};
  std::vector<Die> unit_tops_;
  RangeMap<Die> units_by_address_;
  std::map<Dwarf_CU*, Unit> read_units_;
  std::map<std::uint64_t, Die> variables_;
};

}  // namespace streamjam::watched
