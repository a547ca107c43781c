#pragma once

#include <cuda.h>

#include <mutex>
#include <type_traits>

#include "device/stand_in/machine/machine.hpp"

// The files whose names begin with stream_ are compiled twice, as a user's code may be. In the second build,
// cuda.h gives each of their functions the name of its form for per-thread default streams.
namespace streamjam::stand_in {

/// Runs `body`, and turns what it throws into the call's result. It may return a result too.
template <typename Body>
CUresult guarded(const Body& body) {
  try {
    if constexpr (std::is_void_v<decltype(body())>) {
      body();
      return CUDA_SUCCESS;
    } else {
      return body();
    }
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::exception&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  }
}

/// For a call that uses nothing but its own thread's state, and so takes no lock.
template <typename Body>
CUresult quick_call(const Body& body) {
  return Machine::is_running() ? guarded(body) : CUDA_ERROR_NOT_INITIALIZED;
}

/// Nearly every call is refused inside a host function.
inline void check_caller() {
  require(!this_thread().is_in_host_function, CUDA_ERROR_NOT_PERMITTED);
}

/// For a call that only asks or tells the driver something.
template <typename Body>
CUresult plain_call(const Body& body) {
  return quick_call([&] {
    check_caller();
    const std::scoped_lock lock(machine().lock);
    return body();
  });
}

/// For a call that needs the GPU's present state.
template <typename Body>
CUresult gpu_call(const Body& body) {
  return plain_call([&] {
    machine().catch_up();
    return body();
  });
}

// NOLINTNEXTLINE(misc-anonymous-namespace-in-header): what it holds differs between the two builds.
namespace {

[[maybe_unused]] std::shared_ptr<Stream> stream_for(CUstream handle) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
  return stream_at(handle != nullptr ? handle : CU_STREAM_PER_THREAD);
#else
  return stream_at(handle != nullptr ? handle : CU_STREAM_LEGACY);
#endif
}

}  // namespace
}  // namespace streamjam::stand_in
