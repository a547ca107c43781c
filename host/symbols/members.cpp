#include "host/symbols/members.hpp"

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

/// One step into a struct or an array.
struct MemberStep {
  std::string words;
  Die type;
  /// What is left of the offset.
  std::uint64_t offset = 0;
};

/// Looks through typedefs, const and volatile.
std::optional<Die> plain_type_of(Die die) {
  auto type = die_attribute(die, DW_AT_type);
  if (!type || dwarf_peel_type(&*type, &*type) != 0) return {};
  return type;
}

std::uint64_t size_of_type(Die type) {
  Dwarf_Word size = 0;
  return dwarf_aggregate_size(&type, &size) == 0 ? size : 0;
}

std::optional<MemberStep> step_into_array(Die array, std::uint64_t offset) {
  const auto element = plain_type_of(array);
  if (!element) return {};
  MemberStep step{.type = *element, .offset = offset};
  std::uint64_t stride = size_of_type(array);
  for (const Die dimension : children_of(array)) {
    const auto last = number_attribute(dimension, DW_AT_upper_bound);
    const auto count = last ? *last + 1 : number_attribute(dimension, DW_AT_count).value_or(0);
    if (count == 0 || stride < count) return {};
    stride /= count;
    step.words += text("[{}]", step.offset / stride);
    step.offset %= stride;
  }
  return step;
}

std::optional<MemberStep> step_into_struct(Die whole, std::uint64_t offset) {
  std::optional<MemberStep> step;
  // An empty base class shares its offset with what follows it, so the last match is the right one.
  for (const Die member : children_of(whole)) {
    const auto start = number_attribute(member, DW_AT_data_member_location);
    const auto type = plain_type_of(member);
    if (!start || !type || offset < *start || offset - *start >= size_of_type(*type)) continue;
    const std::string_view name = text_attribute(member, DW_AT_name);
    const bool is_std_array = name == "_M_elems" || name == "__elems_";
    if (!is_std_array && (name.starts_with("_M_") || name.starts_with("__"))) return {};
    step = {name.empty() || is_std_array ? "" : text(".{}", name), *type, offset - *start};
  }
  return step;
}

}  // namespace

std::string path_to_member(Die variable, std::uint64_t offset) {
  std::string path;
  auto type = plain_type_of(variable);
  for (int depth = 0; type && depth < deepest_die; ++depth) {
    const int tag = tag_of(*type);
    std::optional<MemberStep> step;
    if (tag == DW_TAG_array_type) step = step_into_array(*type, offset);
    if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) step = step_into_struct(*type, offset);
    if (!step) break;
    path += step->words;
    type = step->type;
    offset = step->offset;
  }
  return path;
}

}  // namespace streamjam::watched
