#include "host/symbols/machine_code.hpp"

#include <cstring>
#include <map>

namespace streamjam::watched {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t displacement_size = 4;
constexpr char call_opcode = '\xe8';
constexpr char jump_opcode = '\xe9';

bool is_x86(const ElfFile& file) {
  return file.header().e_machine == EM_X86_64;
}

template <typename Number>
Number number_in(std::string_view bytes, std::size_t place) {
  Number number = 0;
  std::memcpy(&number, &bytes[place], sizeof number);
  return number;
}

/// Where the displacement at `place` leads, if it ends an instruction of the code that is loaded at `start`.
std::uint64_t displaced(std::string_view code, std::uint64_t start, std::size_t place) {
  return start + place + displacement_size + number_in<std::int32_t>(code, place);
}

bool follows_conditional_jump(std::string_view code, std::size_t place) {
  return code[place - 2] == '\x0f' && (code[place - 1] & 0xf0) == 0x80;
}

/// Whether the address stands in a table, a relocation, the exported symbols, or an instruction's operand.
bool holds_address(const ElfFile& file, std::uint64_t address) {
  const bool has_fixed_addresses = file.header().e_type == ET_EXEC;
  return std::ranges::any_of(file.segments(), [&](const ElfFile::Segment& segment) {
    const std::size_t size = has_fixed_addresses && segment.is_code ? sizeof(std::uint32_t) : sizeof address;
    return memmem(segment.bytes.data(), segment.bytes.size(), &address, size) != nullptr;
  });
}

bool has_short_jump_to(const ElfFile& file, const Symbol& function) {
  constexpr std::uint64_t reach = 130;
  for (std::uint64_t address = function.start - reach; address < function.start + reach; ++address) {
    const std::string_view code = file.bytes_from(address);
    if (code.size() < 2 || address - function.start < function.size) continue;
    const bool is_jump = code[0] == '\xeb' || (code[0] & 0xf0) == 0x70;
    if (is_jump && address + 2 + number_in<std::int8_t>(code, 1) == function.start) return true;
  }
  return false;
}

/// The starts of all functions and of their cold parts, in order, from the unwinder's table.
std::vector<std::uint64_t> unwinders_starts(const ElfFile& file) {
  // The version, and the encodings that every linker uses. Two words follow, and then pairs of words.
  constexpr auto usual_format = "\x01\x1b\x03\x3b"sv;
  constexpr std::size_t first_pair = 12;
  GElf_Shdr about{};
  if (gelf_getshdr(file.section(".eh_frame_hdr"), &about) == nullptr) return {};
  const std::string_view table = file.bytes_from(about.sh_addr).substr(0, about.sh_size);
  if (!table.starts_with(usual_format)) return {};
  std::vector<std::uint64_t> starts;
  for (std::size_t place = first_pair; place + 8 <= table.size(); place += 8)
    starts.push_back(about.sh_addr + number_in<std::int32_t>(table, place));
  return starts;
}

}  // namespace

bool is_signal_return(const ElfFile& file, std::uint64_t address) {
  constexpr auto rt_sigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"sv;
  // No call precedes it, so an unwinder may give its first byte or the one before.
  return is_x86(file) &&
         (file.bytes_from(address).starts_with(rt_sigreturn) || file.bytes_from(address + 1).starts_with(rt_sigreturn));
}

std::optional<Entrances> entrances_of(const ElfFile& file, const Symbol& function) {
  if (!is_x86(file) || has_short_jump_to(file, function) || holds_address(file, function.start)) return {};
  Entrances entrances;
  for (const auto& [start, code, is_code] : file.segments()) {
    for (std::size_t place = 2; is_code && place + displacement_size <= code.size(); ++place) {
      if (displaced(code, start, place) != function.start) continue;
      const bool is_jump = code[place - 1] == jump_opcode || follows_conditional_jump(code, place);
      if (!is_jump && code[place - 1] != call_opcode) return {};
      (is_jump ? entrances.jumps : entrances.calls).push_back(start + place + displacement_size - 1);
    }
  }
  return entrances;
}

std::optional<Symbol> cold_part_of(const ElfFile& file, const Symbol& function) {
  // Only a function's own cold part is the target of conditional jumps to many places past its first byte.
  constexpr int least_jumps = 16;
  if (!is_x86(file)) return {};
  const auto starts = unwinders_starts(file);
  const std::string_view code = file.bytes_from(function.start).substr(0, function.size);
  std::map<std::uint64_t, int> jumps_into;
  for (std::size_t place = 2; place + displacement_size <= code.size(); ++place) {
    if (!follows_conditional_jump(code, place)) continue;
    const std::uint64_t target = displaced(code, function.start, place);
    const auto next = std::ranges::upper_bound(starts, target);
    if (next == starts.begin() || next == starts.end()) continue;
    const std::uint64_t start = *std::prev(next);
    if (start != function.start && start != target && ++jumps_into[start] == least_jumps)
      return Symbol{function.name, start, *next - start};
  }
  return {};
}

}  // namespace streamjam::watched
