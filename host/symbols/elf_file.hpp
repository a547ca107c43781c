#pragma once

#include <gelf.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace streamjam::watched {

/// A program, a library or a file of debug information, mapped into memory.
class ElfFile {
 public:
  struct Segment {
    std::uint64_t address = 0;
    /// As much of it as the file has.
    std::string_view bytes;
    bool is_code = false;
  };

  /// Nothing unless the path names a regular file in the ELF format. It never blocks on a FIFO.
  static std::optional<ElfFile> open(const std::filesystem::path& path);

  [[nodiscard]] Elf* get() const { return elf_.get(); }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const GElf_Ehdr& header() const { return header_; }
  [[nodiscard]] std::string_view contents() const;
  /// Empty if it has none.
  [[nodiscard]] std::string_view build_id() const;
  /// Null if there is no such section, or if its contents were stripped.
  [[nodiscard]] Elf_Scn* section(std::string_view name) const;

  /// The address that the file gives to its own first byte.
  [[nodiscard]] std::optional<std::uint64_t> base() const { return base_; }
  [[nodiscard]] const std::vector<Segment>& segments() const { return segments_; }
  /// What is loaded at an address and after it, up to the end of its segment.
  [[nodiscard]] std::string_view bytes_from(std::uint64_t address) const;

 private:
  ElfFile(Elf* elf, std::filesystem::path path) : elf_(elf, elf_end), path_(std::move(path)) {}
  void read_segments();

  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  std::filesystem::path path_;
  GElf_Ehdr header_{};
  std::optional<std::uint64_t> base_;
  std::vector<Segment> segments_;
};

}  // namespace streamjam::watched
