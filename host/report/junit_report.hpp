#pragma once

#include "host/sweep/sweep.hpp"

namespace streamjam {

/// Any bytes may stand in its strings.
struct TestCase {
  enum class Status : std::uint8_t { passed, failed, error, skipped };

  std::string name;
  /// Tells apart scenarios of one name. May be empty.
  std::string file;
  Status status = Status::passed;
  // Unless it passed: a word, and a line, for what went wrong.
  std::string type;
  std::string message;
  /// As a terminal would show it.
  std::string report;
  Duration elapsed{};
};

struct TestSuite {
  std::string name;
  std::vector<TestCase> cases;

  [[nodiscard]] std::int64_t count(TestCase::Status status) const;
};

TestCase case_of(const Result& result);
/// One for each row. A row that is slower than the earlier one fails.
std::vector<TestCase> cases_of(const Swept& swept);
TestCase refused_case(const Refusal& refusal);
/// A skip where there is no GPU. A broken driver is an error.
TestCase case_not_run(const std::string& name, const std::string& file, const CannotRunHere& reason);

/// XML that meets Jenkins's schema, which other CI systems read too.
std::string junit_report(const TestSuite& suite);

}  // namespace streamjam
