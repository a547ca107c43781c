#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "host/cli/command_files.hpp"
#include "host/cli/report_files.hpp"
#include "host/cli/shard.hpp"
#include "host/validate/generator.hpp"

// What each command does once its arguments are read. Each returns an exit status or throws InputError.
namespace streamjam {

namespace exit_status {
inline constexpr int as_expected = 0;
inline constexpr int unexpected = 1;
inline constexpr int bad_input = 2;
inline constexpr int cannot_run_here = 3;
inline constexpr int inconclusive = 4;
/// Plus the number of the signal, as a shell reports it.
inline constexpr int interrupted = 128;
}  // namespace exit_status

enum class Format : std::uint8_t { text, json };

constexpr std::string_view name_of(Format value) {
  switch (value) {
    case Format::text: return "text";
    case Format::json: return "json";
  }
  return {};
}

struct RunCommand {
  std::vector<std::string> references;
  RunOptions options;
  Format format = Format::text;
  bool with_pending = false;
  std::uint64_t jobs = 1;
  Shard shard;
  ReportFiles files;
  // Paths. Each is empty if its flag was not given.
  std::string replay;
  std::string save_replay;
  std::string output;

  // The rest is for `run -- COMMAND`, whose defaults differ.
  std::vector<std::string> program;
  std::string report;
  std::vector<std::string> suppressions;
  bool has_tries = false;
  bool has_jitter = false;
};

struct ValidateCommand {
  /// If it names no files, `count` scenarios are generated, each with the next seed.
  RunCommand run;
  std::uint64_t count = 300;
  Family family = Family::small_scenarios;
};

struct ProbeCommand {
  /// The profile is the one to compare with.
  RunCommand run;
  /// A folder for the experiments' scenarios, or empty.
  std::string save_experiments;
};

struct BenchCommand {
  RunCommand run;
  SweepOptions sweep;
  // Paths. Each is empty if its flag was not given.
  std::string file;
  std::string compare;
};

int bench_mappings(const BenchCommand& command);
int run_scenarios(const RunCommand& command);
int validate_model(const ValidateCommand& command);
int probe_gpu(const ProbeCommand& command);
int list_catalogue(Format format);
int show_scenario(const std::string& name);
/// With no name, lists the causes.
int explain_cause(const std::string& name, Format format);

/// The files that the flags name. The caller adds the scenarios.
CommandFiles files_of(const RunCommand& command);

// For a command line that was refused: these empty the reports that it names, as the command would have.
void empty_reports(const RunCommand& command);
void empty_reports(const BenchCommand& command);

/// Runs `action`. If it throws InputError, returns that error.
std::optional<Refusal> refusal_of(const std::function<void()>& action);

/// Writes to standard output. If that fails, the command goes on, so that it still writes its files.
void print(const std::string& report);
/// Throws InputError if any print() has failed.
void check_printed();
void print_refusal(const Refusal& refusal);

}  // namespace streamjam
