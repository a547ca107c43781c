#pragma once

#include <span>
#include <string_view>

#include "common/python/layout.hpp"

// Decoding the interpreter's objects without its help, which would need the GIL.
namespace streamjam::cpython {

/// A str as UTF-8, kept in `room`. It is cut after the last character that fits, and is empty if the object
/// is no str. A surrogate, which stands for a byte of a file's name that was not UTF-8, becomes U+FFFD.
std::string_view text_of(Address string, std::span<char> room, const Layout& layout, Memory memory);

/// The line of a code object's instruction, which is counted in units of two bytes. 0 if it has none.
int line_of(Address code, std::int64_t instruction, const Layout& layout, Memory memory);

}  // namespace streamjam::cpython
