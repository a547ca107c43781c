#include "host/symbols/debug_files.hpp"

#include <elfutils/libdwelf.h>

#include <boost/crc.hpp>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

constexpr std::string_view system_debug_folder = "/usr/lib/debug";

std::optional<ElfFile> open_if_built_as(const std::filesystem::path& path, std::string_view build_id) {
  auto file = ElfFile::open(path);
  if (file && file->build_id() != build_id) file.reset();
  return file;
}

std::optional<ElfFile> find_by_build_id(std::string_view build_id) {
  if (build_id.empty()) return {};
  std::string digits;
  for (const char byte : build_id) digits += text("{:02x}", static_cast<unsigned char>(byte));
  return open_if_built_as(
      text("{}/.build-id/{}/{}.debug", system_debug_folder, digits.substr(0, 2), digits.substr(2)), build_id);
}

std::filesystem::path real_folder_of(const ElfFile& file) {
  std::error_code error;
  return std::filesystem::canonical(file.path(), error).parent_path();
}

std::uint32_t checksum_of(const ElfFile& file) {
  boost::crc_32_type sum;
  sum.process_bytes(file.contents().data(), file.contents().size());
  return sum.checksum();
}

}  // namespace

std::optional<ElfFile> find_debug_file(const ElfFile& module) {
  const std::string_view build_id = module.build_id();
  if (auto file = find_by_build_id(build_id)) return file;

  GElf_Word checksum = 0;
  const char* name = dwelf_elf_gnu_debuglink(module.get(), &checksum);
  if (name == nullptr) return {};
  const auto folder = real_folder_of(module);
  for (const auto& place : {folder, folder / ".debug", system_debug_folder / folder.relative_path()}) {
    if (place / name == folder / module.path().filename()) continue;
    auto file = open_if_built_as(place / name, build_id);
    if (file && (!build_id.empty() || checksum_of(*file) == checksum)) return file;
  }
  return {};
}

std::optional<ElfFile> find_shared_debug_file(const ElfFile& user, const char* name, std::string_view build_id) {
  if (auto file = find_by_build_id(build_id)) return file;
  return open_if_built_as(real_folder_of(user) / name, build_id);
}

}  // namespace streamjam::watched
