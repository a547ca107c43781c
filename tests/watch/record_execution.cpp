// Usage: streamjam_record_execution FILE COMMAND...
// Traces a command on a GPU as `bench` does, and writes its execution: a file for tests/watch/executions.

#include <iostream>

#include "common/output/write_file.hpp"
#include "host/bench/program_runner.hpp"
#include "tests/watch/execution_json.hpp"

int main(int count, char** arguments) try {
  using namespace streamjam;
  if (count < 3) return 2;
  ProgramRunner runner({.command = {arguments + 2, arguments + count}, .profile = load_profile("h100")}, {});
  const ProgramRun run = runner.run({}, ProgramRunner::Detail::traced);
  std::cerr << run.output << run.errors << run.failure();
  for (const std::string& gap : run.gaps) std::cerr << gap << '\n';
  write_file(arguments[1], testing::json_of(run.execution).dump() + "\n");
  return run.failure().empty() && run.gaps.empty() && !run.execution.work.empty() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
