#pragma once

#include <map>
#include <string>
#include <vector>

namespace streamjam {

/// What a program's plain runs all print. The order of lines does not count, since threads may print in any.
/// Nor does a number that is followed by a unit of time or a rate, or that differs between the plain runs.
class UsualOutput {
 public:
  /// There is at least one.
  explicit UsualOutput(const std::vector<std::string>& plain_outputs);

  /// How another run's output differs, as a phrase. Empty if it does not.
  [[nodiscard]] std::string difference_of(const std::string& output) const;
  /// How much of a changed result this comparison could miss, as a phrase. Empty if it covers all the output.
  [[nodiscard]] std::string weakness() const;

 private:
  /// The lines that differ only in their numbers.
  struct Lines {
    std::size_t count = 0;
    /// For each place of a number: the numbers there, sorted. Empty where they are not to be compared.
    std::vector<std::vector<std::string>> numbers;
    /// The first of them.
    std::string example;
  };
  using ByForm = std::map<std::string, Lines>;

  static ByForm split(const std::string& output);

  ByForm usual_;
  bool has_varying_lines_ = false;
  bool has_varying_numbers_ = false;
};

}  // namespace streamjam
