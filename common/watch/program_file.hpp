#pragma once

#include <elf.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

namespace streamjam::watched {

/// What follows the last slash.
inline std::string_view file_name_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

/// Reads how the kernel would start a file. It allocates nothing, and makes its system calls directly, so
/// that they reach no hook and are no cancellation points.
class ProgramFile {
 public:
  enum class Format : std::uint8_t { unreadable, script, elf, elf_32_bit, elf_of_another_machine, other };

  /// `folder` and `path` are as openat takes them.
  ProgramFile(int folder, const char* path)
      : descriptor_(static_cast<int>(syscall(SYS_openat, folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK))) {
    if (descriptor_ < 0) return;
    read_at(0, text_.data(), text_.size() - 1);
    const std::string_view start = text_.data();
    if (start.starts_with("#!")) {
      read_script_line(start.substr(2));
    } else if (!start.starts_with(ELFMAG)) {
      format_ = Format::other;
    } else if (text_[EI_CLASS] == ELFCLASS32) {
      format_ = Format::elf_32_bit;
      read_elf<Elf32_Ehdr, Elf32_Phdr>();
    } else {
      format_ =
          read_elf<Elf64_Ehdr, Elf64_Phdr>() == own_machine ? Format::elf : Format::elf_of_another_machine;
    }
  }
  ProgramFile(const ProgramFile&) = delete;
  ProgramFile& operator=(const ProgramFile&) = delete;
  ~ProgramFile() {
    if (descriptor_ >= 0) syscall(SYS_close, descriptor_);
  }

  [[nodiscard]] Format format() const { return format_; }
  /// -1 if the file is unreadable.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// The program of a script's first line, or the loader of an ELF file. Otherwise "".
  [[nodiscard]] const char* interpreter() const { return interpreter_; }

 private:
#ifdef __aarch64__
  static constexpr int own_machine = EM_AARCH64;
#else
  static constexpr int own_machine = EM_X86_64;
#endif

  bool read_at(std::uint64_t offset, void* bytes, std::size_t size) const {
    return syscall(SYS_pread64, descriptor_, bytes, size, offset) == static_cast<long>(size);
  }

  void read_script_line(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const auto first = static_cast<std::size_t>(line.begin() - text_.data());
    text_[first + std::min(line.find_first_of(" \t\n"), line.size())] = '\0';
    interpreter_ = &text_[first];
    format_ = Format::script;
  }

  /// Returns the machine that the file is for.
  template <typename Header, typename Segment>
  int read_elf() {
    Header header{};
    std::memcpy(&header, text_.data(), sizeof header);
    Segment segment{};
    for (unsigned index = 0; index < header.e_phnum && segment.p_type != PT_INTERP; ++index) {
      if (!read_at(header.e_phoff + (index * sizeof segment), &segment, sizeof segment)) break;
    }
    // The loader's path is stored with its closing zero.
    if (segment.p_type == PT_INTERP &&
        read_at(segment.p_offset, text_.data(), std::min<std::size_t>(segment.p_filesz, text_.size() - 1)))
      interpreter_ = text_.data();
    return header.e_machine;
  }

  int descriptor_;
  Format format_ = Format::unreadable;
  /// The start of the file, and then the loader's path. Its last byte stays zero.
  std::array<char, 512> text_{};
  const char* interpreter_ = "";
};

}  // namespace streamjam::watched
