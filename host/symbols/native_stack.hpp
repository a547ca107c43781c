#pragma once

#include "host/symbols/module.hpp"

// The steps that turn the frames which were unwound into those that the user would expect.
namespace streamjam::watched {

/// Leaves out the frames in which the C library starts a program or a thread.
void drop_start_up_frames(NativeFrames& frames);

/// Leaves out each function that only calls a lambda. If the lambda has no frame, that function stands for it.
void name_lambdas(NativeFrames& frames);

/// Marks what only its place on the stack shows not to be the user's: the insides of a CUDA library that was
/// linked statically, and the host function that nvcc makes for a kernel. `kernel` is a short name, or empty.
void disown_cuda_frames(NativeFrames& frames, const std::string& kernel);

/// The function that the user would say they called, given the one that was seen.
std::string call_as_written(const NativeFrames& frames, const std::string& seen);

}  // namespace streamjam::watched
