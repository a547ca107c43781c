#pragma once

#include "host/steer/aims.hpp"
#include "host/watch/watch.hpp"

namespace streamjam::steer {

using Variables = std::map<std::string, std::string>;

struct TryOptions {
  /// Its history and its trial are set for each try.
  ProgramOptions program;
  /// If false, the timeout follows from how long the first try took.
  bool has_timeout = false;
  std::uint64_t seed = 1;
  /// Hears of each try before it begins.
  std::function<void(std::uint64_t number, const Aim& aim)> on_try;
};

/// One run of the program.
struct Try {
  /// Counts from 1.
  std::uint64_t number = 0;
  Aim aim;
  /// On the model, the seed that chose how long the GPU's work took. Otherwise 0.
  std::uint64_t gpu_seed = 0;
  /// One for each hold.
  std::vector<HoldOutcome> outcomes;
  Watched watched;
  /// That of the whole command. It is `inconclusive` if some process was not followed to a normal end.
  Verdict verdict = Verdict::inconclusive;
  std::vector<Cause> causes;
  /// The end of what the program wrote.
  std::string output;
  Duration elapsed{};
  /// What to try next, if it completed.
  std::vector<Aim> aims;

  [[nodiscard]] bool has_gone_wrong() const { return is_hang(verdict) || verdict == Verdict::error; }
  /// Whether every hold held, and each that waits for another thread saw it come.
  [[nodiscard]] bool has_reached_its_order() const;
  /// The holds that did something. One that waited in vain becomes a plain pause.
  [[nodiscard]] Holds holds_that_held() const;
};

/// Thrown when a signal asks streamjam to end. Nothing of the program is left by then.
struct Interruption {
  int signal;
};

/// Runs the program again and again, and learns its places as it goes.
class Tries {
 public:
  /// `options` must outlive this.
  explicit Tries(const TryOptions& options) : options_(options) {}

  /// A hold whose place no run has reached yet is left out. Throws Interruption, or InputError if the command
  /// cannot be run.
  Try run(const Aim& aim, const Variables& variables = {});

  /// On the model, all later runs take their times for the GPU's work from this seed. At first it is 0.
  void seed_gpu(std::uint64_t seed) { gpu_seed_ = options_.program.model ? seed : 0; }

  [[nodiscard]] const Survey& survey() const { return survey_; }
  /// How many runs have got to their end.
  [[nodiscard]] std::uint64_t finished() const { return finished_; }

 private:
  [[nodiscard]] ProgramOptions options_for(const Variables& variables) const;

  const TryOptions& options_;
  watched::Symbols symbols_;
  Survey survey_;
  std::uint64_t finished_ = 0;
  std::uint64_t gpu_seed_ = 0;
  /// How long the first try to complete took.
  std::optional<Duration> plain_time_;
};

}  // namespace streamjam::steer
