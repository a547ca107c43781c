#pragma once

#include "common/watch/link.hpp"

namespace streamjam::inject {

/// Makes the trace and hands it to the watcher, unless that has been tried. Returns whether there is a trace.
/// The first call must not come from a hook of the C library.
bool attach();
/// The same for the part of the trace that CUDA needs. It reports the problem if it fails.
bool attach_gpu_trace();

/// Returns whether the watcher was reached. It writes no memory but its stack, so a child of vfork may call
/// it.
bool tell_watcher(const watched::Message& message, int descriptor = -1);
/// The value that link_variable had when the process began, or "" if the process is not watched.
const char* link_name();
/// False in a child of vfork, which shares its parent's memory and must not change what is there.
bool is_own_process();

}  // namespace streamjam::inject
