#pragma once

#include <string_view>

namespace streamjam::testing {

/// Takes the bytes through the reader of a `scenario`, a `profile`, a `replay` or a program's `holds`, and on
/// to a plan, or through that of a `debugger`'s output or a GPU core `dump`. Returns whether they were
/// accepted. Anything that it throws is a defect.
bool is_accepted(std::string_view reader, std::string_view bytes);

}  // namespace streamjam::testing
