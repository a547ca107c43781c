#pragma once

#include <optional>

#include "common/plan/plan.hpp"
#include "device/interface/driver.hpp"

namespace streamjam::model {

/// A capture of a graph that has begun and not ended.
struct OpenCapture {
  Index thread = no_index;
  Index stream = no_index;
  Capture mode = Capture::global;

  static OpenCapture begun_by(const Plan& plan, const Op& begin);

  /// The error with which the op fails while this capture is open, if it does.
  [[nodiscard]] std::optional<DriverError> error_for(const Plan& plan, const Op& op, Call call) const;

  auto operator<=>(const OpenCapture&) const = default;
};

}  // namespace streamjam::model
