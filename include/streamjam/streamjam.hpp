#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "finding.hpp"
#include "function.hpp"
#include "scenario.hpp"

// Runs, checks and benchmarks scenarios, as the `streamjam` program does. The calling process never touches
// CUDA for it: each run is a fresh process. Any thread may call these, but not before main().
//
// They throw BadInput and CannotRunHere. Later versions may add members at the end of each struct.
namespace streamjam {
inline namespace v1 {

/// A GPU was asked for and there is none, or its driver does not work.
class CannotRunHere : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `automatic` takes the model only where there is no GPU at all, and never for a scenario that invokes a
/// function.
enum class Engine : std::uint8_t { automatic, cuda, model };

// NOLINTBEGIN(readability-redundant-member-init): without {}, -Wextra warns of each option that is left out.
struct RunOptions {
  Engine engine = Engine::automatic;
  int device = 0;
  std::uint64_t seed = 1;
  /// One hang makes the verdict.
  std::uint64_t tries = 1;
  /// Before each step, a thread pauses for a random time up to this.
  std::chrono::nanoseconds jitter{};
  /// With no progress. By default, 10 s more than the longest step.
  std::optional<std::chrono::nanoseconds> timeout{};
  /// In all.
  std::optional<std::chrono::nanoseconds> deadline{};
  /// Counts the kernels of your functions in `peak_concurrency`, with CUPTI. That slows each launch.
  bool trace_functions = false;
};

struct CheckOptions {
  std::uint64_t seed = 1;
  /// If it runs out, the verdict is `inconclusive`. By default it is that of `streamjam check`.
  std::optional<std::chrono::nanoseconds> time_budget{};
};

struct BenchOptions {
  /// Such as {"threads", {"1", "4"}}. Without `mapping`, every mapping is measured.
  std::map<std::string, std::vector<std::string>> axes{};
  int device = 0;
};
// NOLINTEND(readability-redundant-member-init)

struct Benchmark {
  struct Row {
    /// Its value of each axis, `mapping` among them.
    std::map<std::string, std::string> settings;
    /// Why the mapping does not fit, or empty.
    std::string skipped;
    /// The figures mean something only if this completes. Its `elapsed_seconds` is then 0.
    Finding finding;
    double kernels_per_second = 0;
    double chains_per_second = 0;
    /// What keeps it from going faster, such as "driver-lock".
    std::string limit;
  };

  std::vector<Row> rows;
  std::string report;
  std::string json;
};

/// False only where there is no GPU at all.
bool has_gpu();

/// Runs it on real threads, under the watchdog.
Finding run(const Scenario& scenario, const RunOptions& options = {});

/// Tries every schedule on the model. It needs no GPU, and calls no function.
Finding check(const Scenario& scenario, const CheckOptions& options = {});

/// Measures each way to map the chain of its one thread to threads and streams. It needs a GPU.
Benchmark bench(const Scenario& scenario, const BenchOptions& options = {});

}  // namespace v1
}  // namespace streamjam
