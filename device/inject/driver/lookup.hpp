#pragma once

// Finds the driver's functions, and hands the program thunks in their place. These take the loader's lock.
namespace streamjam::inject {

/// A handle of the driver, if the address lies in it, or else nullptr. A driver is any module that defines
/// cuInit. It is never unloaded afterwards.
void* driver_at(const void* address);

/// The definition of `name` that code at `caller` would be bound to if this library did not export the name.
void* find_hidden_definition(const char* name, const void* caller);

/// A thunk for what cuGetProcAddress gave for `name`.
void* thunk_for_entry_point(void* real, const char* name);

}  // namespace streamjam::inject
