#include "host/symbols/elf_file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "host/process/descriptor.hpp"

namespace streamjam::watched {

std::optional<ElfFile> ElfFile::open(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error) || elf_version(EV_CURRENT) == EV_NONE) return {};
  const Descriptor descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (descriptor.get() < 0) return {};
  ElfFile file(elf_begin(descriptor.get(), ELF_C_READ_MMAP, nullptr), path);
  if (elf_kind(file.get()) != ELF_K_ELF || gelf_getehdr(file.get(), &file.header_) == nullptr) return {};
  // After this, libelf no longer needs the descriptor.
  if (elf_cntl(file.get(), ELF_C_FDREAD) != 0) return {};
  file.read_segments();
  return file;
}

void ElfFile::read_segments() {
  std::size_t count = 0;
  if (elf_getphdrnum(get(), &count) != 0) return;
  const std::string_view whole = contents();
  for (int index = 0; std::cmp_less(index, count); ++index) {
    GElf_Phdr segment{};
    if (gelf_getphdr(get(), index, &segment) == nullptr || segment.p_type != PT_LOAD) continue;
    if (!base_) base_ = segment.p_vaddr - segment.p_offset;
    segments_.push_back({.address = segment.p_vaddr,
                         .bytes = whole.substr(std::min(segment.p_offset, whole.size()), segment.p_filesz),
                         .is_code = (segment.p_flags & PF_X) != 0});
  }
}

std::string_view ElfFile::contents() const {
  std::size_t size = 0;
  const char* bytes = elf_rawfile(get(), &size);
  return {bytes, size};
}

// dwelf_elf_gnu_build_id() would link in all of libdwfl.
std::string_view ElfFile::build_id() const {
  Elf_Data* notes = elf_getdata(section(".note.gnu.build-id"), nullptr);
  GElf_Nhdr note{};
  std::size_t name = 0;
  std::size_t id = 0;
  if (gelf_getnote(notes, 0, &note, &name, &id) == 0 || note.n_type != NT_GNU_BUILD_ID) return {};
  return {static_cast<const char*>(notes->d_buf) + id, note.n_descsz};
}

Elf_Scn* ElfFile::section(std::string_view name) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(get(), &names) != 0) return nullptr;
  for (Elf_Scn* next = elf_nextscn(get(), nullptr); next != nullptr; next = elf_nextscn(get(), next)) {
    GElf_Shdr about{};
    if (gelf_getshdr(next, &about) == nullptr || about.sh_type == SHT_NOBITS) continue;
    const char* its_name = elf_strptr(get(), names, about.sh_name);
    if (its_name != nullptr && its_name == name) return next;
  }
  return nullptr;
}

std::string_view ElfFile::bytes_from(std::uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address >= segment.address && address - segment.address < segment.bytes.size())
      return segment.bytes.substr(address - segment.address);
  }
  return {};
}

}  // namespace streamjam::watched
