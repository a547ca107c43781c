#pragma once

#include <gmock/gmock.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "common/text/format.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::testing {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;
using watched::CallStack;
using watched::CodeAddress;
using watched::Location;
using watched::Symbols;

inline std::string stack_program(const std::string& name) {
  return STREAMJAM_STACK_PROGRAMS "/" + name;
}

/// Runs a shell command that must succeed.
inline std::string output_of(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): The commands are the tests' own.
  FILE* pipe = popen(command.c_str(), "r");
  std::string output;
  if (pipe == nullptr) throw std::runtime_error("cannot run " + command);
  for (int letter = 0; (letter = fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  EXPECT_EQ(pclose(pipe), 0) << command;
  return output;
}

/// What a program has printed through print_stack.hpp.
inline std::vector<CodeAddress> addresses_from(const std::string& program, const std::string& argument) {
  std::istringstream lines(output_of(text("'{}' '{}'", program, argument)));
  std::vector<CodeAddress> addresses;
  for (CodeAddress next; lines >> next.address >> std::ws && std::getline(lines, next.module);) addresses.push_back(next);
  EXPECT_THAT(addresses, Not(IsEmpty()));
  return addresses;
}

inline Location locate_in(const std::string& program, const std::string& mode, const std::string& call = "print_stack") {
  return Symbols().locate({.call = call, .frames = addresses_from(program, mode)});
}

/// The number of the line that ends with this comment.
inline int line_marked(const std::string& comment, const std::string& file = "stacks.cpp") {
  std::ifstream source(STREAMJAM_STACK_SOURCES "/" + file);
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// " + comment)) return number;
  }
  throw std::runtime_error("no line is marked " + comment);
}

inline std::vector<std::string> functions_of(const Location& location, bool only_users = false) {
  std::vector<std::string> names;
  for (const StackFrame& frame : location.stack) {
    if (frame.is_users || !only_users) names.push_back(frame.function);
  }
  return names;
}

inline std::vector<std::string> users_functions_of(const Location& location) {
  return functions_of(location, true);
}

/// Its parameter names a build of a program, which is missing if this machine lacks the compiler.
class EachBuild : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(program())) GTEST_SKIP() << "It was not built.";
  }
  static std::string program() { return stack_program(GetParam()); }
};

inline std::string name_of_build(const ::testing::TestParamInfo<const char*>& build) {
  return build.param;
}

}  // namespace streamjam::testing
