#include "common/write_file.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "common/input/input_error.hpp"
#include "common/text/format.hpp"

namespace streamjam {

void write_file(const std::string& path, std::string_view content) {
  namespace fs = std::filesystem;
  std::error_code error;
  // A rename would replace a device or a pipe, and a link in place of what it points to.
  const bool is_special = fs::exists(path, error) && !fs::is_regular_file(path, error);
  const auto target = fs::is_regular_file(path, error) ? fs::canonical(path, error).string() : path;
  const auto draft = is_special ? path : text("{}.{}.tmp", target, getpid());
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  error = file ? std::error_code() : std::error_code(errno, std::generic_category());
  if (!error && !is_special) fs::rename(draft, target, error);
  if (!error) return;
  if (std::error_code ignored; !is_special) fs::remove(draft, ignored);
  throw InputError(text("cannot write '{}': {}", path, error.message()));
}

void check_writable(const std::string& path, const std::vector<std::string>& inputs) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto refuse = [&](std::string_view reason) {
    throw InputError(text("cannot write '{}': {}", path, reason));
  };
  if (!fs::is_directory(fs::absolute(path, ignored).parent_path(), ignored))
    refuse("its folder does not exist");
  if (fs::is_directory(path, ignored)) refuse("it is a folder");
  for (const auto& input : inputs) {
    if (fs::equivalent(path, input, ignored)) refuse("it is a file that this command reads");
  }
}

std::filesystem::path make_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) throw InputError(text("cannot make the folder '{}': {}", path, error.message()));
  return path;
}

}  // namespace streamjam
