#include "host/steer/fewest_holds.hpp"

namespace streamjam::steer {
namespace {

/// Runs with `holds` until `needed` runs have gone wrong as the witness did, or one has not.
Culprits rerun(Tries& tries, const Holds& holds, const Try& witness, std::uint64_t needed) {
  Culprits tried{holds, witness};
  while (tried.repeats == tried.reruns && tried.repeats < needed) {
    Try attempt = tries.run({Reason::replay, holds});
    ++tried.reruns;
    if (attempt.verdict != witness.verdict || attempt.causes != witness.causes) break;
    ++tried.repeats;
    tried.witness = std::move(attempt);
  }
  return tried;
}

}  // namespace

void find_fewest_holds(Tries& tries, Culprits& culprits) {
  const auto suffices = [&](const Holds& holds, std::uint64_t needed) {
    Culprits tried = rerun(tries, holds, culprits.witness, needed);
    if (tried.repeats < needed) return false;
    culprits = std::move(tried);
    return true;
  };
  for (bool has_halved = true; has_halved && culprits.holds.size() > 3;) {
    const Holds holds = culprits.holds;
    const auto middle = holds.begin() + (std::ssize(holds) / 2);
    has_halved = suffices({holds.begin(), middle}, 1) || suffices({middle, holds.end()}, 1);
  }
  // A hold may only make the order likelier, and then one run without it proves little.
  for (Index index = culprits.holds.size(); index-- > 0 && culprits.holds.size() > 1;) {
    Holds others = culprits.holds;
    others.erase(others.begin() + static_cast<std::ptrdiff_t>(index));
    suffices(others, 2);
  }
  if (culprits.reruns == 0 && !culprits.holds.empty())
    culprits = rerun(tries, culprits.holds, culprits.witness, 1);
}

}  // namespace streamjam::steer
