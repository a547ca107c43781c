#pragma once

#include <string>

namespace streamjam {

/// A JSON Schema (draft 7) of scenario files. It checks keys and the forms of values. Names, limits and where
/// a step may stand are left to the loader.
std::string scenario_schema();

}  // namespace streamjam
