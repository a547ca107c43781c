#include "host/symbols/debug_index.hpp"

#include <elfutils/libdwelf.h>

#include "host/symbols/debug_files.hpp"

namespace streamjam::watched {
namespace {

void add_ranges(Die die, std::vector<RangeMap<Die>::Range>& ranges) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&die, next, &base, &start, &end)) > 0;) {
    // A linker gives the address 0 or 1 to code that it has left out.
    if (start > 1) ranges.push_back({start, end, die});
  }
}

std::optional<std::uint64_t> fixed_address_of(Die variable) {
  Dwarf_Attribute location{};
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
      dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
    return {};
  if (steps->atom == DW_OP_addr) return steps->number;
  Dwarf_Attribute in_table{};
  Dwarf_Addr address = 0;
  if (steps->atom != DW_OP_addrx || dwarf_getlocation_attr(&location, steps, &in_table) != 0 ||
      dwarf_formaddr(&in_table, &address) != 0)
    return {};
  return address;
}

/// With -gsplit-dwarf, the entries of a unit are in a .dwo file.
Die full_unit(Die top) {
  std::uint8_t type = 0;
  Die split{};
  const bool is_split = dwarf_cu_info(top.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr) == 0 &&
                        type == DW_UT_skeleton && split.addr != nullptr;
  return is_split ? split : top;
}

}  // namespace

std::unique_ptr<DebugIndex> DebugIndex::open(const ElfFile& file) {
  auto index = std::make_unique<DebugIndex>();
  index->dwarf_.reset(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr));
  if (!index->dwarf_ || !index->attach_shared_file(file)) return nullptr;
  index->list_units();
  return index;
}

// Left to itself, libdw would open whatever has that file's name, even a FIFO or a file of another build.
bool DebugIndex::attach_shared_file(const ElfFile& file) {
  const char* name = nullptr;
  const void* build_id = nullptr;
  const auto size = dwelf_dwarf_gnu_debugaltlink(dwarf_.get(), &name, &build_id);
  if (size <= 0) return true;
  shared_file_ = find_shared_debug_file(file, name, std::string_view(static_cast<const char*>(build_id), size));
  if (!shared_file_) return false;
  shared_dwarf_.reset(dwarf_begin_elf(shared_file_->get(), DWARF_C_READ, nullptr));
  dwarf_setalt(dwarf_.get(), shared_dwarf_.get());
  return shared_dwarf_ != nullptr;
}

void DebugIndex::list_units() {
  DieRanges ranges;
  Die top{};
  for (Dwarf_CU* unit = nullptr; dwarf_get_units(dwarf_.get(), unit, &unit, nullptr, nullptr, &top, nullptr) == 0;) {
    if (top.addr == nullptr) continue;
    unit_tops_.push_back(top);
    add_ranges(top, ranges);
  }
  units_by_address_ = RangeMap<Die>(std::move(ranges));
}

const DebugIndex::Unit& DebugIndex::read_unit(Die top) {
  const auto [place, is_new] = read_units_.try_emplace(top.cu);
  if (is_new) {
    DieRanges functions;
    read_children(top, nullptr, 0, place->second, functions);
    place->second.functions = RangeMap<Die>(std::move(functions));
  }
  return place->second;
}

void DebugIndex::read_children(Die parent, void* scope, int depth, Unit& unit, DieRanges& functions) {
  if (depth > deepest_die) return;
  Die child{};
  for (int status = dwarf_child(&parent, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
    switch (dwarf_tag(&child)) {
      case DW_TAG_subprogram: add_ranges(child, functions); [[fallthrough]];
      case DW_TAG_namespace:
      case DW_TAG_class_type:
      case DW_TAG_structure_type:
      case DW_TAG_union_type:
        if (scope != nullptr) unit.scopes.emplace_back(child.addr, scope);
        read_children(child, child.addr, depth + 1, unit, functions);
        break;
      case DW_TAG_lexical_block: read_children(child, scope, depth + 1, unit, functions); break;
      case DW_TAG_variable:
        if (const auto address = fixed_address_of(child)) variables_.emplace(*address, child);
        break;
      default: break;
    }
  }
}

std::optional<Die> DebugIndex::unit_at(std::uint64_t address) {
  const auto units = units_by_address_.holding(address);
  if (units.empty()) return {};
  // Many units may claim an inline function. The linker keeps the code of the first.
  return std::ranges::min(units, {}, [](const auto& unit) { return unit.value.addr; }).value;
}

std::optional<Die> DebugIndex::function_at(std::uint64_t address) {
  const auto unit = unit_at(address);
  if (!unit) return {};
  const auto functions = read_unit(full_unit(*unit)).functions.holding(address);
  if (functions.empty()) return {};
  return functions.front().value;
}

std::optional<Die> DebugIndex::variable_at(std::uint64_t start) {
  // Nothing says which unit defines a variable, so this reads them in turn, as far as is quick.
  constexpr Dwarf_Off most_bytes = 16 << 20;
  for (Die top : unit_tops_) {
    if (variables_.contains(start) || dwarf_dieoffset(&top) > most_bytes) break;
    read_unit(full_unit(top));
  }
  const auto found = variables_.find(start);
  if (found == variables_.end()) return {};
  return found->second;
}

std::optional<Die> DebugIndex::scope_of(Die die) {
  Die top{};
  if (dwarf_diecu(&die, &top, nullptr, nullptr) == nullptr) return {};
  const auto& scopes = read_unit(top).scopes;
  const auto found = std::ranges::lower_bound(scopes, die.addr, {}, &std::pair<void*, void*>::first);
  Die scope{};
  if (found == scopes.end() || found->first != die.addr ||
      dwarf_die_addr_die(dwarf_cu_getdwarf(die.cu), found->second, &scope) == nullptr)
    return {};
  return scope;
}

}  // namespace streamjam::watched
