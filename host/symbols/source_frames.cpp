#include "host/symbols/source_frames.hpp"

#include "host/symbols/symbols.hpp"

namespace streamjam::watched {
namespace {

SourceFrame place_in(Die die, unsigned file_name, unsigned line_number) {
  return {.file = file_attribute(die, file_name),
          .line = static_cast<int>(number_attribute(die, line_number).value_or(0))};
}

SourceFrame line_at(Die unit, std::uint64_t address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return {.file = source_path(unit, dwarf_linesrc(row, nullptr, nullptr)), .line = line};
}

std::optional<Die> block_at(Die parent, std::uint64_t address) {
  for (Die child : children_of(parent)) {
    const int tag = tag_of(child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&child, address) > 0)
      return child;
  }
  return {};
}

/// The function, and then each call that was inlined on the way to the address.
std::vector<Die> inlined_calls(Die function, std::uint64_t address) {
  std::vector calls{function};
  for (auto block = block_at(function, address); block; block = block_at(*block, address)) {
    if (tag_of(*block) == DW_TAG_inlined_subroutine) calls.push_back(*block);
  }
  return calls;
}

}  // namespace

std::string signature_of(DebugIndex& index, Die function) {
  std::string signature;
  std::optional<Die> next = function;
  for (int depth = 0; next && depth < deepest_die; ++depth) {
    const int tag = tag_of(*next);
    const bool is_class = tag == DW_TAG_class_type || tag == DW_TAG_structure_type;
    const std::string_view mangled = is_class ? "" : mangled_name_of(*next);
    std::string name(text_attribute(*next, DW_AT_name));
    if (mangled.starts_with("_Z")) {
      // A name may be too long for the demangler.
      if (const auto whole = demangled(std::string(mangled)); whole != mangled) return whole + signature;
    }
    if (name.empty() && depth == 0) return {};
    if (name.empty() && is_class) name = "{lambda}";
    signature.insert(0, "::" + name + (tag == DW_TAG_subprogram || depth == 0 ? "()" : ""));
    next = index.scope_of(declaration_of(*next));
  }
  return signature.substr(2);
}

std::vector<SourceFrame> source_frames_at(DebugIndex& index, std::uint64_t address) {
  const auto unit = index.unit_at(address);
  if (!unit) return {};
  std::vector frames{line_at(*unit, address)};
  const auto function = index.function_at(address);
  if (!function) return frames;
  for (auto calls = inlined_calls(*function, address); !calls.empty(); calls.pop_back()) {
    frames.back().signature = signature_of(index, calls.back());
    if (calls.size() > 1) frames.push_back(place_in(calls.back(), DW_AT_call_file, DW_AT_call_line));
  }
  return frames;
}

std::optional<SourceFrame> definition_at(DebugIndex& index, std::uint64_t address) {
  const auto unit = index.unit_at(address);
  const auto function = index.function_at(address);
  if (!unit || !function) return {};
  SourceFrame frame = place_in(*function, DW_AT_decl_file, DW_AT_decl_line);
  // The functions of a lambda may have no line of their own.
  if (frame.line == 0) frame = line_at(*unit, address);
  frame.signature = signature_of(index, *function);
  return frame;
}

}  // namespace streamjam::watched
