#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Reading one entry of DWARF's tree, which DWARF calls a DIE. An entry inherits the attributes of the entries
// that it is an instance or a definition of.
namespace streamjam::watched {

using Die = Dwarf_Die;

/// Bounds each walk through the entries, since those of a damaged file may refer to each other in a circle.
constexpr int deepest_die = 200;

int tag_of(Die die);
std::vector<Die> children_of(Die die);
bool has_attribute(Die die, unsigned attribute);
/// Empty if there is no such attribute.
std::string_view text_attribute(Die die, unsigned attribute);
std::optional<Dwarf_Word> number_attribute(Die die, unsigned attribute);
std::optional<Dwarf_Addr> address_attribute(Die die, unsigned attribute);
std::optional<Die> die_attribute(Die die, unsigned attribute);
/// The path that DW_AT_decl_file or DW_AT_call_file stands for.
std::string file_attribute(Die die, unsigned attribute);

/// Empty for a C function, and with g++ for one that has internal linkage.
std::string_view mangled_name_of(Die die);
/// The entry that stands inside the function's own namespace or class.
Die declaration_of(Die die);
/// A path from a unit's table of files, made absolute if the unit says where it was compiled.
std::string source_path(Die unit, const char* path);

}  // namespace streamjam::watched
