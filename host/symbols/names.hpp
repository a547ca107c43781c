#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

// symbols.hpp declares demangled() and short_name(), which other layers use too.
namespace streamjam::watched {

/// How the short name of a lambda begins.
constexpr std::string_view lambda_prefix = "lambda in ";

/// For a function that exists only to call a lambda, the short name of that lambda. Otherwise empty. Such are
/// the handlers of std::function and std::thread, and what a lambda's function pointer points to.
std::string lambda_called_by(std::string_view signature);

/// A short name without any template arguments.
std::string without_template_arguments(std::string_view name);

inline bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

inline bool contains_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](auto part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace streamjam::watched
