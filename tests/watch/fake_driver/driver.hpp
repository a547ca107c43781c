#pragma once

#include <cuda.h>

// The few functions of the driver and of CUPTI that the injected library needs, in one library. A kernel's
// handle is its name. A kernel whose name holds "consume" runs until end_kernels(), and all others end at
// once. One called "stray" faults. Like the real driver, it refuses calls in a host function, in a forked
// child, and during a capture.

void end_kernels();
/// As a profiler in the program would.
void take_cupti();
bool is_cupti_taken();
/// From now on cuptiEnableCallback fails.
void refuse_cupti_callbacks();

// NOLINTBEGIN(readability-identifier-naming): they must look like the driver's.
/// No toolkit has it. It gives the sum of its arguments, or ends the process if `sum` is null.
extern "C" CUresult cuFutureFunction(double* sum, long a, long b, long c, long d, long e, long f, long g,
                                     long h, float real, double wide);
/// It only looks like one of the driver's. tests/watch/fake_driver/neighbour.cpp defines it.
extern "C" int cuNeighbour();
// NOLINTEND(readability-identifier-naming)
