#pragma once

#include <optional>
#include <string>

#include "host/run/runner.hpp"
#include "host/watch/options.hpp"

namespace streamjam {

inline constexpr std::string_view kernels_flag_help =
    "With --engine model: how long the program's kernels take, what they wait for, and what they set";

/// What `--engine` and `--kernels` mean for a program, which is put on the model only if that is asked for.
/// Throws InputError.
inline std::optional<ModelRun> model_for(std::optional<Engine> engine, const Profile& profile,
                                         const std::string& kernels) {
  if (engine == Engine::model) return ModelRun{std::make_shared<stand_in::StandIn>(profile, kernels)};
  if (!kernels.empty())
    throw InputError("--kernels describes kernels to the model, so it needs --engine model");
  return std::nullopt;
}

}  // namespace streamjam
