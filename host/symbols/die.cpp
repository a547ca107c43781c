#include "host/symbols/die.hpp"

#include <filesystem>

namespace streamjam::watched {

int tag_of(Die die) {
  return dwarf_tag(&die);
}

std::vector<Die> children_of(Die die) {
  std::vector<Die> children;
  Die child{};
  for (int status = dwarf_child(&die, &child); status == 0; status = dwarf_siblingof(&child, &child))
    children.push_back(child);
  return children;
}

bool has_attribute(Die die, unsigned attribute) {
  return dwarf_hasattr_integrate(&die, attribute) != 0;
}

std::string_view text_attribute(Die die, unsigned attribute) {
  Dwarf_Attribute value{};
  const char* letters = dwarf_formstring(dwarf_attr_integrate(&die, attribute, &value));
  return letters == nullptr ? "" : letters;
}

std::optional<Dwarf_Word> number_attribute(Die die, unsigned attribute) {
  Dwarf_Attribute value{};
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &value), &number) != 0) return {};
  return number;
}

std::optional<Dwarf_Addr> address_attribute(Die die, unsigned attribute) {
  Dwarf_Attribute value{};
  Dwarf_Addr address = 0;
  if (dwarf_formaddr(dwarf_attr(&die, attribute, &value), &address) != 0) return {};
  return address;
}

std::optional<Die> die_attribute(Die die, unsigned attribute) {
  Dwarf_Attribute value{};
  Die other{};
  if (dwarf_formref_die(dwarf_attr_integrate(&die, attribute, &value), &other) == nullptr) return {};
  return other;
}

// dwarf_decl_file() of older elfutils refuses file 0, which in clang's DWARF 5 is the source file itself.
std::string file_attribute(Die die, unsigned attribute) {
  Dwarf_Attribute value{};
  Dwarf_Word index = 0;
  Die unit{};
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr_integrate(&die, attribute, &value), &index) != 0 ||
      dwarf_cu_die(value.cu, &unit, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) == nullptr ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return {};
  return source_path(unit, dwarf_filesrc(files, index, nullptr, nullptr));
}

std::string_view mangled_name_of(Die die) {
  const std::string_view name = text_attribute(die, DW_AT_linkage_name);
  return name.empty() ? text_attribute(die, DW_AT_MIPS_linkage_name) : name;
}

Die declaration_of(Die die) {
  for (int depth = 0; depth < deepest_die; ++depth) {
    auto next = die_attribute(die, DW_AT_abstract_origin);
    if (!next) next = die_attribute(die, DW_AT_specification);
    if (!next) break;
    die = *next;
  }
  return die;
}

std::string source_path(Die unit, const char* path) {
  if (path == nullptr) return {};
  const std::filesystem::path folder = text_attribute(unit, DW_AT_comp_dir);
  return (folder.is_absolute() ? folder / path : path).lexically_normal().string();
}

}  // namespace streamjam::watched
