#include "device/stand_in/machine/signature.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>

namespace streamjam::stand_in {
namespace {

/// The places of a letter in `words`, where it is not inside any brackets.
std::vector<std::size_t> outer_places(std::string_view words, char wanted) {
  std::vector<std::size_t> places;
  int depth = 0;
  for (std::size_t place = 0; place < words.size(); ++place) {
    const char letter = words[place];
    if (letter == wanted && depth == 0) places.push_back(place);
    if (letter == '(' || letter == '<' || letter == '{') ++depth;
    if (letter == ')' || letter == '>' || letter == '}') --depth;
  }
  return places;
}

Signature::Type type_called(std::string_view name) {
  for (const std::string_view qualifier : {" restrict", " volatile", " const"}) {
    if (name.ends_with(qualifier)) name.remove_suffix(qualifier.size());
  }
  if (name.ends_with('*')) return {.name = std::string(name), .bytes = sizeof(void*), .is_pointer = true};
  static constexpr std::array<std::pair<std::string_view, std::uint64_t>, 7> integers{{{"bool", 1},
                                                                                       {"char", 1},
                                                                                       {"signed char", 1},
                                                                                       {"short", 2},
                                                                                       {"int", 4},
                                                                                       {"long", 8},
                                                                                       {"long long", 8}}};
  constexpr std::string_view no_sign = "unsigned ";
  const bool is_signed = !name.starts_with(no_sign);
  const auto* found = std::ranges::find(integers, name.substr(is_signed ? 0 : no_sign.size()),
                                        &decltype(integers)::value_type::first);
  return {std::string(name), found != integers.end() ? found->second : 0, is_signed};
}

}  // namespace

Signature::Signature(std::string mangled_name) : mangled(std::move(mangled_name)) {
  // The demangler would take a plain name such as "f" for a type.
  full_name = mangled.starts_with("_Z") ? boost::core::demangle(mangled.c_str()) : mangled;
  boost::erase_all(full_name, "(anonymous namespace)::");
  if (const auto opens = outer_places(full_name, '('); !opens.empty() && full_name.ends_with(')')) {
    const std::string list = full_name.substr(opens.back() + 1, full_name.size() - opens.back() - 2);
    full_name.erase(opens.back());
    parameters.emplace();
    std::vector<std::size_t> ends = outer_places(list, ',');
    if (!list.empty()) ends.push_back(list.size());
    std::size_t start = 0;
    for (const std::size_t end : ends) {
      parameters->push_back(type_called(std::string_view(list).substr(start, end - start)));
      start = end + 2;
    }
  }
  if (constexpr std::string_view result = "void "; full_name.starts_with(result))
    full_name.erase(0, result.size());
  const auto angles = outer_places(full_name, '<');
  name = full_name.substr(0, angles.empty() || !full_name.ends_with('>') ? std::string::npos : angles.back());
}

bool Signature::is_called(std::string_view written) const {
  const auto ends_so = [&](std::string_view whole) {
    return whole == written ||
           (whole.ends_with(written) && whole.substr(0, whole.size() - written.size()).ends_with("::"));
  };
  return written == mangled || ends_so(name) || ends_so(full_name);
}

Signature::Type Signature::pointee_of(const Type& pointer) {
  return pointer.is_pointer ? type_called(std::string_view(pointer.name).substr(0, pointer.name.size() - 1))
                            : Type();
}

}  // namespace streamjam::stand_in
