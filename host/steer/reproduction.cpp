#include "host/steer/reproduction.hpp"

#include "common/watch/remapping.hpp"

namespace streamjam::steer {
namespace {

/// Changes a hold after a run that did not reach its order. `change` counts these changes from 1.
void aim_anew(Hold& hold, const Hold& original, HoldOutcome outcome, std::uint64_t change) {
  if (hold.until) hold.bound = std::min(2 * hold.bound, Hold::longest);
  if (begin_in_time(hold, outcome)) return;
  // A hold that begins too early can keep the other thread from coming.
  const bool may_be_early = hold.until && outcome.meetings == 0 && hold.skips > 0 &&
                            outcome.arrivals > hold.skips + (2 * Hold::margin);
  hold.skips = change == 1 && may_be_early ? outcome.arrivals - Hold::margin
                                           : std::min(hold.skips, original.skips) / 2;
}

}  // namespace

Reproduction reproduce(Tries& tries, const Holds& holds, const Variables& variables, std::uint64_t enough,
                       std::uint64_t most) {
  Reproduction result{.best = std::vector<HoldOutcome>(holds.size())};
  Holds tried = holds;
  for (std::uint64_t misses = 0; result.runs < most && result.reached < enough;) {
    result.last = tries.run({Reason::replay, tried}, variables);
    ++result.runs;
    for (Index index = 0; index < holds.size(); ++index) {
      HoldOutcome& best = result.best[index];
      const HoldOutcome outcome = result.last.outcomes[index];
      best = {std::max(best.times, outcome.times), std::max(best.meetings, outcome.meetings)};
    }
    if (result.last.verdict != Verdict::completes) break;
    if (result.last.has_reached_its_order()) {
      ++result.reached;
      continue;
    }
    // The first miss may only have shown where the places are now. After that, allow for other timing.
    if (++misses == 1) continue;
    for (Index index = 0; index < holds.size(); ++index)
      aim_anew(tried[index], holds[index], result.last.outcomes[index], misses - 1);
  }
  return result;
}

void try_fixes(Tries& tries, const Holds& holds, const Environment& environment,
               std::vector<TriedFix>& trials) {
  using watched::Remapping;
  struct Change {
    const char* advice;
    std::string_view name;
    std::string value;
  };
  const std::vector<Change> changes{
      {"build all code with --default-stream per-thread", watched::remapping_variable,
       to_string(Remapping{Remapping::Kind::per_thread})},
      {"create every stream with cudaStreamNonBlocking", watched::remapping_variable,
       to_string(Remapping{Remapping::Kind::non_blocking})},
      {"set CUDA_MODULE_LOADING=EAGER", variable::module_loading, "EAGER"},
      {"set CUDA_DEVICE_MAX_CONNECTIONS=32", variable::connections, "32"}};
  for (const auto& [advice, name, value] : changes) {
    if (const auto set = environment.find(name); set == environment.end() || set->second != value)
      trials.push_back({advice, reproduce(tries, holds, {{std::string(name), value}}, 2, 4)});
  }
}

}  // namespace streamjam::steer
