#pragma once

#include "host/analysis/program/process_report.hpp"
#include "host/analysis/record/flags.hpp"

namespace streamjam::watched {

struct WrittenThread {
  std::string name;
  bool has_per_thread_default = false;
  Lines lines;
};

struct WrittenSteps {
  std::vector<WrittenThread> threads;
  // What the steps need declared. A stream is a line of YAML.
  std::set<std::string> streams;
  std::set<std::string> flags;
};

/// Puts a script into the words of a scenario, with its repeats rolled into loops.
WrittenSteps write_steps(const Script& script, const Observation& observation, const Finding& finding,
                         ProgramNames& names);

}  // namespace streamjam::watched
