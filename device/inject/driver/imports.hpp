#pragma once

namespace streamjam::inject {

/// A module may link a function of the driver that is too new for this library to export. This points such
/// imports at thunks, in the modules that are loaded now. `driver` is a handle.
void hook_unknown_imports(void* driver);

}  // namespace streamjam::inject
