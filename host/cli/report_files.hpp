#pragma once

#include "host/report/junit_report.hpp"
#include "host/sweep/sweep.hpp"

namespace streamjam {

/// The reports that go to files, beside the one on standard output. An empty path asks for none.
struct ReportFiles {
  std::string html;
  std::string trace;
  std::string csv;
  std::string junit;

  [[nodiscard]] bool need_timelines() const { return !html.empty() || !trace.empty(); }
  // These throw InputError.

  /// Refuses at once what would fail only after a long run, or would write over an input or another output.
  void check(const std::vector<std::string>& inputs, std::vector<std::string> other_outputs = {}) const;
  /// A file that cannot be written does not keep the others from it.
  void write(const std::vector<Result>& results, const std::vector<Refusal>& refusals,
             const TestSuite& suite) const;
  void write(const Swept& swept, const TestSuite& suite) const;
};

}  // namespace streamjam
