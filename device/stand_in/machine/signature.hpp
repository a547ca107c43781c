#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace streamjam::stand_in {

/// What a kernel's or a variable's mangled name tells of it.
struct Signature {
  struct Type {
    std::string name;
    /// 0 unless the type is a pointer or a built-in integer.
    std::uint64_t bytes = 0;
    bool is_signed = false;
    bool is_pointer = false;
  };

  explicit Signature(std::string mangled_name);

  /// Whether a user who writes `written` means this. They may leave out namespaces and template arguments.
  [[nodiscard]] bool is_called(std::string_view written) const;
  static Type pointee_of(const Type& pointer);

  std::string mangled;
  /// With its namespaces, and with and without its template arguments.
  std::string full_name;
  std::string name;
  /// Those of an `extern "C"` kernel are not known.
  std::optional<std::vector<Type>> parameters;
};

}  // namespace streamjam::stand_in
