#pragma once

#include "host/analysis/predict/dependencies.hpp"

namespace streamjam::watched {

/// The sites that take the lock of an object while they set it up, before they hand it to another thread.
///
/// The trace shows no pointers. So it counts as a hand-over when the first thread later used a lock or gave a
/// wake-up, and the second thread had just been through the same when it first took the object's lock.
std::set<Id> sites_before_hand_overs(const Dependencies& dependencies);

}  // namespace streamjam::watched
