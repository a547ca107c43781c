#pragma once

#include <cstdint>
#include <string>

#include "common/driver/profile.hpp"
#include "common/output/log.hpp"
#include "common/scenario/scenario.hpp"
#include "host/harness/pool/pool.hpp"

namespace streamjam {

enum class Engine : std::uint8_t { cuda, model };

constexpr std::string_view name_of(Engine value) {
  switch (value) {
    case Engine::cuda: return "cuda";
    case Engine::model: return "model";
  }
  return {};
}

/// All that a child process needs to compile its parent's plan and run it.
struct Job {
  Scenario scenario;
  Profile profile;
  Engine engine = Engine::model;
  int device = 0;
  PoolOptions pool;
  log::Settings log;
  /// For a timeline: roughly how many spans to record in all.
  std::uint64_t spans_kept = 0;
  /// How the user's functions are run on a GPU. The model always uses their descriptions instead.
  Functions functions = Functions::marked;
  /// Only the run's time matters, so on a GPU, kernels that have nothing to do are empty.
  bool is_timed = false;
};

/// Throws InputError.
Plan plan_of(const Job& job);

std::string write_job(const Job& job);
Job read_job(const std::string& document);

/// The driver that the job asks for.
DriverFactory driver_for(const Job& job, const Journal& journal);

}  // namespace streamjam
