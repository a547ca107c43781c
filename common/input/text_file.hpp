#pragma once

#include <string>

// Both of these throw InputError. The file may be a pipe, and has at most limits::file_bytes.
namespace streamjam {

std::string read_input_file(const std::string& path);

/// A file of plain lines, as UTF-8 with no byte order mark and no no-break spaces.
std::string read_text_file(const std::string& path);

}  // namespace streamjam
