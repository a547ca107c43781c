#pragma once

#include "device/inject/gpu/real_driver.hpp"
#include "device/inject/history/steering.hpp"

// Holding work back on the GPU, for `run`. The stream is made to wait for a word in host memory, which a
// thread of this library sets when the hold ends. So the work starts late, as it would on a busy GPU.
namespace streamjam::inject {

/// Lets the GPU read those words, if a hold will need them. It is called before each call of the driver, and
/// does its work at the first that has a working context, while nothing can be waiting on the GPU yet.
void prepare_to_hold_work();

/// Holds back the work that is about to be queued in the stream. Past 256 holds in a process, it makes no
/// more. If the driver refuses, that is reported as a problem.
void hold_work(Steering::Hold& hold, CUstream stream);

}  // namespace streamjam::inject
