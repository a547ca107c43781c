// The names of errors, and their words.

#include "device/stand_in/runtime/entry.hpp"

extern "C" int streamjam_remember_error(int error) {
  return streamjam::stand_in::runtime::result_of(error);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
const char* cudaGetErrorName(cudaError_t error) {
  switch (static_cast<int>(error)) {
#define STREAMJAM_ERROR(name, number) \
  case number: return #name;
#include <runtime_errors.inc>
#undef STREAMJAM_ERROR
    default: return "unrecognized error code";
  }
}

// The headers give no words for an error, so its name stands in for them.
const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : cudaGetErrorName(error);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
