#pragma once

#include "common/driver/profile.hpp"
#include "host/steer/survey.hpp"

namespace streamjam::steer {

/// Why a try's holds were chosen. The search takes these in turn.
enum class Reason : std::uint8_t {
  none,
  predicted_cycle,
  near_miss,
  second_attempt,
  other_site,
  at_random,
  replay
};

constexpr std::string_view name_of(Reason value) {
  switch (value) {
    case Reason::none: return "none";
    case Reason::predicted_cycle: return "predicted-cycle";
    case Reason::near_miss: return "near-miss";
    case Reason::second_attempt: return "second-attempt";
    case Reason::other_site: return "other-site";
    case Reason::at_random: return "at-random";
    case Reason::replay: return "replay";
  }
  return {};
}

/// Holds that together bring about one order.
struct Aim {
  Reason reason = Reason::other_site;
  Holds holds;
  /// Some place in it had not been reached before the run that it comes from.
  bool is_new = false;
};

/// Within each reason, the most promising comes first.
std::vector<Aim> aims_from(const Course& course, const Profile& profile);

}  // namespace streamjam::steer
