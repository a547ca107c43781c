#include "host/run/job.hpp"

#include <sstream>

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/plan/descriptions.hpp"
#include "common/plan/empty_kernels.hpp"
#include "device/cuda/cuda_driver.hpp"
#include "device/model/model_driver.hpp"

namespace streamjam {
namespace {

/// Separates the YAML documents of a job. They are parsed one by one, so that the size limits apply to each.
constexpr char separator = '\0';

}  // namespace

Plan plan_of(const Job& job) {
  Plan plan =
      compile(job.scenario, job.profile, job.engine == Engine::cuda ? job.functions : Functions::described);
  if (job.engine == Engine::model) refuse_functions(plan);
  if (job.engine == Engine::cuda && job.is_timed) make_idle_kernels_empty(plan);
  // A timeline's size is bounded however many tracks it has.
  if (job.spans_kept > 0)
    plan.spans_kept = std::max<std::uint64_t>(job.spans_kept / (plan.actors + plan.lanes.size()), 16);
  return plan;
}

std::string write_job(const Job& job) {
  Node options;
  options.set("engine", name_of(job.engine));
  options.set("device", std::to_string(job.device));
  options.set("jitter", std::to_string(job.pool.jitter.count()));
  options.set("seed", std::to_string(job.pool.seed));
  options.set("spans", std::to_string(job.spans_kept));
  options.set("functions", name_of(job.functions));
  options.set("timed", job.is_timed ? "1" : "0");
  options.set("pin", job.pool.pin ? "1" : "0");
  options.set("verbosity", std::to_string(job.log.verbosity));
  return write_yaml(options) + separator + write_yaml(job.scenario.root) + separator +
         write_yaml(job.profile.source) + separator + job.log.file;
}

Job read_job(const std::string& document) {
  std::istringstream parts(document);
  const auto next_part = [&] {
    std::string part;
    std::getline(parts, part, separator);
    return part;
  };
  const Node options = parse_yaml(next_part());
  const auto option = [&](std::string_view key) { return options.require(key).word(); };
  return {.scenario = make_scenario(parse_yaml(next_part()), "scenario"),
          .profile = read_profile(parse_yaml(next_part())),
          .engine = Values().choice<Engine>(options.require("engine")),
          .device = std::stoi(option("device")),
          .pool = {Duration(std::stoll(option("jitter"))), std::stoull(option("seed")), option("pin") == "1"},
          .log = {std::stoi(option("verbosity")), next_part()},
          .spans_kept = std::stoull(option("spans")),
          .functions = Values().choice<Functions>(options.require("functions")),
          .is_timed = option("timed") == "1"};
}

DriverFactory driver_for(const Job& job, const Journal& journal) {
  return [&](CallbackRunner run_callback) {
    return job.engine == Engine::cuda ? make_cuda_driver(journal, std::move(run_callback), job.device)
                                      : make_model_driver(journal, std::move(run_callback), job.pool.seed);
  };
}

}  // namespace streamjam
