#pragma once

#include <cuda.h>

// The few functions of the driver and of CUPTI that the injected library needs, in one library. A kernel's
// handle is its name. A kernel whose name holds "consume" runs until end_kernels(), and all others end at
// once.

void end_kernels();
/// As a profiler in the program would.
void take_cupti();
