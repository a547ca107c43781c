#pragma once

#include "common/journal/shared_memory.hpp"
#include "common/watch/steering.hpp"
#include "host/steer/survey.hpp"

namespace streamjam::steer {

/// The holds of one try, in the memory that the program reads them from.
class SharedHolds {
 public:
  /// At most Steering::most_holds. One at a place that the survey lacks never holds. Throws
  /// std::system_error.
  SharedHolds(const Holds& holds, const Survey& survey);

  /// The value of steering_variable.
  [[nodiscard]] std::string path() const;
  [[nodiscard]] Stamp held_at() const { return load(steering().held_at); }
  [[nodiscard]] std::vector<HoldOutcome> outcomes() const;

 private:
  [[nodiscard]] watched::Steering& steering() const {
    return *reinterpret_cast<watched::Steering*>(memory_.bytes().data());
  }

  SharedMemory memory_ = SharedMemory::create(sizeof(watched::Steering));
  Index count_;
};

}  // namespace streamjam::steer
