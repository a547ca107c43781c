#pragma once

// Hands the program thunks when it looks up the driver's functions. The hook of dlsym is here too.
namespace streamjam::inject {

/// A thunk for what cuGetProcAddress gave for `name`. It changes what dlerror says.
void* thunk_for_entry_point(void* real, const char* name);

}  // namespace streamjam::inject
