#include "host/symbols/names.hpp"

#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>
#include <cctype>
#include <vector>

#include "host/symbols/symbols.hpp"

namespace streamjam::watched {
namespace {

/// What stands between two "::" of a qualified name.
struct NamePart {
  std::string name;
  /// With their angle brackets.
  std::string_view arguments;
};
using NameParts = std::vector<NamePart>;

/// The length of the brackets at the start of `rest`, with their contents.
std::size_t bracketed_length(std::string_view rest) {
  int angles = 0;
  int others = 0;
  for (std::size_t place = 0; place < rest.size(); ++place) {
    const char letter = rest[place];
    if (letter == '(' || letter == '[' || letter == '{') ++others;
    if (letter == ')' || letter == ']' || letter == '}') --others;
    // Inside other brackets, these may be comparisons.
    if (letter == '<' && others == 0) ++angles;
    if (letter == '>' && others == 0) --angles;
    if (angles <= 0 && others <= 0) return place + 1;
  }
  return rest.size();
}

/// The length of an operator's name at the start of `rest`, or 0.
std::size_t operator_length(std::string_view rest) {
  constexpr std::string_view keyword = "operator";
  if (!rest.starts_with(keyword) || rest.size() == keyword.size()) return 0;
  const std::string_view after = rest.substr(keyword.size());
  if (starts_with_any(after, {"()", "[]"})) return keyword.size() + 2;
  if (after.starts_with(' ')) return std::min(rest.find('('), rest.size());
  const std::size_t signs = std::min(after.find_first_not_of("+-*/%^&|~!=<>,"), after.size());
  if (signs == 0) return 0;
  return keyword.size() + signs + (after.substr(signs).starts_with(" <") ? 1 : 0);
}

/// The length of a qualifier that may follow a function's parameters, at the start of `rest`, or 0.
std::size_t qualifier_length(std::string_view rest) {
  for (const std::string_view word : {" const", " volatile", " &&", " &", " mutable"}) {
    if (!rest.starts_with(word)) continue;
    if (rest == word || starts_with_any(rest.substr(word.size()), {" ", ":", "&", "*"})) return word.size();
  }
  return rest.starts_with(" [") ? 1 : 0;
}

/// Reads the next piece of a signature into `parts`, and returns its length.
std::size_t read_piece(std::string_view rest, NameParts& parts) {
  NamePart& part = parts.back();
  if (const auto length = part.name.empty() ? operator_length(rest) : 0; length > 0) {
    part.name = rest.substr(0, length);
    return length;
  }
  if (const auto length = qualifier_length(rest); length > 0) return length;
  if (rest.starts_with("::")) {
    parts.emplace_back();
    return 2;
  }
  if (rest.starts_with(' ')) {
    // All before this was the return type.
    parts.assign(1, {});
    return 1;
  }
  if (!starts_with_any(rest, {"<", "(", "[", "{"})) {
    part.name += rest.front();
    return 1;
  }
  const std::string_view brackets = rest.substr(0, bracketed_length(rest));
  if (starts_with_any(brackets, {"{lambda", "<lambda", "(lambda"}) && part.name.empty()) {
    part.name = "{lambda}";
  } else if (brackets.starts_with('<')) {
    part.arguments = brackets;
  }
  return brackets.size();
}

/// Leaves out the return type, the parameters, and the namespaces that nobody writes.
NameParts parts_of(std::string_view signature) {
  NameParts parts(1);
  while (!signature.empty()) signature.remove_prefix(read_piece(signature, parts));
  std::erase_if(parts, [](const NamePart& part) {
    return part.name.empty() || part.name == "__cxx11" || part.name == "_V2" || part.name == "__1";
  });
  return parts;
}

bool is_lambda_type(const NamePart& part) {
  // The second is clang's name for one.
  return starts_with_any(part.name, {"{lambda}", "$_"});
}

std::string joined_parts(const NameParts& parts, bool shortens_arguments) {
  std::string name;
  for (const NamePart& part : parts) {
    // This is nvcc's name for an anonymous namespace. It differs from build to build.
    if (part.name.starts_with("_GLOBAL__N_")) continue;
    if (!name.empty()) name += "::";
    name += part.name;
    if (part.arguments.empty()) continue;
    const bool is_unreadable = contains_any(part.arguments, {"{lambda", "<lambda", "(lambda", "$_"});
    name += shortens_arguments || is_unreadable ? "<...>" : part.arguments;
  }
  boost::erase_all(name, "(anonymous namespace)::");
  return name;
}

std::string name_from(const NameParts& parts) {
  constexpr std::size_t longest = 60;
  const std::string name = joined_parts(parts, false);
  return name.size() > longest ? joined_parts(parts, true) : name;
}

/// A lambda within a lambda is named after the function that holds them both.
std::string lambda_name(NameParts parts) {
  parts.erase(std::ranges::find_if(parts, is_lambda_type), parts.end());
  return parts.empty() ? "lambda" : std::string(lambda_prefix) + name_from(parts);
}

bool is_member_of_lambda(const NameParts& parts) {
  return parts.size() >= 2 && is_lambda_type(parts[parts.size() - 2]);
}

/// Splits a list of template arguments, given without its opening bracket, after the first argument.
std::pair<std::string_view, std::string_view> split_argument(std::string_view list) {
  std::size_t end = 0;
  while (end < list.size() && list[end] != ',' && list[end] != '>')
    end += starts_with_any(list.substr(end), {"<", "(", "{"}) ? bracketed_length(list.substr(end)) : 1;
  const std::string_view first = list.substr(0, end);
  return {first.substr(0, first.find_last_not_of(' ') + 1), list.substr(std::min(end + 1, list.size()))};
}

/// The type that a handler of std::function or std::thread calls. Empty for other functions.
std::string_view type_called_by(const NameParts& parts) {
  constexpr std::string_view thread_arguments = "<std::thread::_Invoker<std::tuple<";
  if (parts.size() < 3 || parts.front().name != "std") return {};
  const auto& [owner, arguments] = parts[parts.size() - 2];
  if (owner == "_Function_handler" && parts.back().name == "_M_invoke" && !arguments.empty())
    return split_argument(split_argument(arguments.substr(1)).second).first;
  if (parts.back().name == "_M_run" && arguments.starts_with(thread_arguments))
    return split_argument(arguments.substr(thread_arguments.size())).first;
  return {};
}

}  // namespace

std::string demangled(const std::string& symbol) {
  return symbol.starts_with("_Z") ? boost::core::demangle(symbol.c_str()) : symbol;
}

std::string short_name(std::string_view signature) {
  const NameParts parts = parts_of(signature);
  if (parts.empty()) return std::string(signature);
  if (is_member_of_lambda(parts)) return lambda_name(parts);
  // Debug information that has only lines does not say whose operator this is.
  if (parts.front().name == "operator()") return "lambda or function object";
  return name_from(parts);
}

std::string lambda_called_by(std::string_view signature) {
  const NameParts parts = parts_of(signature);
  if (is_member_of_lambda(parts) && starts_with_any(parts.back().name, {"_FUN", "__invoke"}))
    return lambda_name(parts);
  const NameParts called = parts_of(type_called_by(parts));
  return !called.empty() && is_lambda_type(called.back()) ? lambda_name(called) : "";
}

std::string without_template_arguments(std::string_view name) {
  NameParts parts = parts_of(name);
  for (NamePart& part : parts) part.arguments = {};
  return joined_parts(parts, false);
}

}  // namespace streamjam::watched
