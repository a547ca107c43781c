#pragma once

#include <cuda.h>

#include <cstddef>

// What the stand-in for the runtime needs of the driver's, beyond the driver's public functions. All but the
// last may be called before CUDA has started.
extern "C" {

/// Notes that the program has called a function that is not modelled, and returns the error for it.
CUresult streamjam_not_modelled(const char* function);

CUmodule streamjam_add_module();
void streamjam_remove_module(CUmodule module);
/// From now on, the address of the host's function is a CUfunction.
void streamjam_add_kernel(CUmodule module, const char* name, const void* host_function);
void streamjam_add_variable(CUmodule module, const char* name, std::size_t bytes, const void* host_variable);

/// Gives the variable's memory in the current context, and loads its module.
CUresult streamjam_find_variable(const void* host_variable, CUdeviceptr* address, std::size_t* bytes);
}
