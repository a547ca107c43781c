#include "host/steer/hold.hpp"

#include "common/text/format.hpp"
#include "common/text/units.hpp"

namespace streamjam::steer {

bool begin_in_time(Hold& hold, HoldOutcome outcome) {
  if (outcome.arrivals == 0 || outcome.arrivals > hold.skips) return false;
  // The next run may fall as far short again.
  const std::uint64_t early = Hold::margin + (hold.skips - outcome.arrivals);
  hold.skips = outcome.arrivals - std::min(outcome.arrivals, early);
  return true;
}

std::string in_words(const Hold& hold) {
  const Place& place = hold.at.place;
  const std::string& who = hold.at.who;
  std::string words;
  if (!hold.holds_what_starts) {
    words = text("hold {} {} {}", who, place.call.ends_with("_unlock") ? "after" : "before", in_words(place));
  } else if (place.call == "pthread_create") {
    words = text("hold the thread that {} makes with {}", who, in_words(place));
  } else {
    words = text("hold on the GPU the work that {} queues with {}", who, in_words(place));
  }
  if (hold.skips > 0) words += text(", from arrival {} on", hold.skips + 1);
  if (!hold.until) return text("{}, for {}", words, show_time(hold.bound));
  return text("{}, until {} {} {}", words, hold.until->who, hold.lingers ? "has begun" : "reaches",
              in_words(hold.until->place));
}

}  // namespace streamjam::steer
