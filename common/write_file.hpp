#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace streamjam {

/// Replaces the file with `content`, or throws InputError and leaves it as it was.
void write_file(const std::string& path, std::string_view content);

/// Makes the folder if need be, or throws InputError.
std::filesystem::path make_folder(const std::string& path);

}  // namespace streamjam
