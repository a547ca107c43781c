#pragma once

#include <string>
#include <vector>

#include "common/finding/stack.hpp"

namespace streamjam {

/// What the user has asked not to be told. docs/watching.md gives the file's format.
class Suppressions {
 public:
  /// The kind of the rules that match a program's name, and waive that it could not be followed.
  static constexpr std::string_view unfollowed = "unfollowed";

  /// Adds the rules of a file. Throws InputError, with the line.
  void load(const std::string& path);

  /// `kind` is a verdict's or a warning's name.
  [[nodiscard]] bool covers(std::string_view kind, const Stack& stack) const;
  [[nodiscard]] bool covers(std::string_view kind, const std::string& name) const;

 private:
  struct Rule {
    std::string kind;
    /// As fnmatch takes it.
    std::string pattern;
  };

  void add(std::string_view line, int number);

  std::vector<Rule> rules_;
};

}  // namespace streamjam
