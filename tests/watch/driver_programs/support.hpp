#pragma once

#include <cuda.h>

#include <atomic>

// What the programs in this folder share. They call the driver directly, and run on the stand-in, to which
// kernels.yaml describes their kernels.

inline CUcontext context;
inline CUlibrary library;
inline int* stop_flag;

inline void start_cuda() {
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuMemHostAlloc(reinterpret_cast<void**>(&stop_flag), sizeof(int), 0);
  cuLibraryLoadData(&library, "no code", nullptr, nullptr, 0, nullptr, nullptr, 0);
}

/// A kernel that may not have been loaded yet.
inline CUfunction kernel(const char* name) {
  CUkernel found = nullptr;
  cuLibraryGetKernel(&found, library, name);
  return reinterpret_cast<CUfunction>(found);
}

inline CUfunction loaded_kernel(const char* name) {
  CUfunction found = nullptr;
  cuModuleGetFunction(&found, reinterpret_cast<CUmodule>(library), name);
  return found;
}

/// A kernel called `consume` runs until this is called.
inline void end_kernels() {
  std::atomic_ref(*stop_flag).store(1);
}

// fake_cupti.cpp has these.

/// As a profiler in the program would.
void take_cupti();
bool is_cupti_taken();
/// From now on cuptiEnableCallback fails.
void refuse_cupti_callbacks();

// NOLINTBEGIN(readability-identifier-naming): they must look like the driver's.
/// No toolkit has it. It gives the sum of its arguments, or ends the process if `sum` is null.
extern "C" CUresult cuFutureFunction(double* sum, long a, long b, long c, long d, long e, long f, long g,
                                     long h, float real, double wide);
/// No toolkit has it. It takes two seconds.
extern "C" CUresult cuSlowFunction();
/// It only looks like one of the driver's. neighbour.cpp defines it.
extern "C" int cuNeighbour();
// NOLINTEND(readability-identifier-naming)
