#pragma once

#include "host/bench/program_bench.hpp"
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

  /// Each of these writes every report, even if there are no results. If a file cannot be written, it still
  /// writes the others, and then throws InputError.
  void write(const std::vector<Result>& results, const std::vector<Refusal>& refusals,
             const TestSuite& suite) const;
  void write(const Swept& swept, const TestSuite& suite) const;
  void write(const BenchedProgram& benched, const std::string& program, const TestSuite& suite) const;
};

}  // namespace streamjam
