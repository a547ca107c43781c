#pragma once

namespace streamjam::inject {

/// A module may link a function of the driver that is too new for this library to export. This points such
/// imports at thunks, in the modules that are loaded now. It also takes the hooks off the driver's own locks,
/// which are never followed, and of which it takes several for each launch. `driver` is a handle.
void rebind_imports(void* driver);

}  // namespace streamjam::inject
