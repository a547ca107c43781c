#include "common/python/objects.hpp"

#include <algorithm>
#include <array>

namespace streamjam::cpython {
namespace {

/// Reads a range in pieces, since a careful read is slow. Past the end it gives zeros.
class ByteReader {
 public:
  ByteReader(Address start, std::size_t size, Memory memory) : next_(start), left_(size), memory_(memory) {}

  [[nodiscard]] bool is_at_end() const { return left_ == 0; }

  std::uint8_t take() {
    if (is_at_end()) return 0;
    if (taken_ == piece_.size()) {
      memory_.copy(piece_.data(), next_, std::min(left_, piece_.size()));
      next_ += piece_.size();
      taken_ = 0;
    }
    --left_;
    return piece_[taken_++];
  }

 private:
  std::array<std::uint8_t, 128> piece_{};
  std::size_t taken_ = piece_.size();
  Address next_;
  std::size_t left_;
  Memory memory_;
};

/// Returns how many bytes it wrote, which is 0 if there is too little room.
std::size_t write_utf8(std::uint32_t character, std::span<char> room) {
  if ((character >= 0xd800 && character <= 0xdfff) || character > 0x10ffff) character = 0xfffd;
  constexpr std::array<std::uint32_t, 3> first_of_next_size{0x80, 0x800, 0x10000};
  constexpr std::array<std::uint32_t, 4> lead_bits{0, 0xc0, 0xe0, 0xf0};
  const std::size_t more =
      std::ranges::upper_bound(first_of_next_size, character) - first_of_next_size.begin();
  if (more >= room.size()) return 0;
  for (std::size_t place = more; place > 0; --place, character >>= 6)
    room[place] = static_cast<char>(0x80 | (character & 0x3f));
  room[0] = static_cast<char>(lead_bits[more] | character);
  return more + 1;
}

/// In 3.10, an entry is the size of a run of instructions in bytes, and the change of line before it.
int line_in_pairs(ByteReader& table, int line, std::int64_t instruction) {
  constexpr int no_line = -128;
  for (std::int64_t end = 0; !table.is_at_end();) {
    end += table.take();
    const int change =
        static_cast<std::int8_t>(table.take());  // NOLINT(bugprone-signed-char-misuse): signed.
    if (change != no_line) line += change;
    if (end > instruction * 2) return change == no_line ? 0 : line;
  }
  return 0;
}

/// Each byte has six bits of the number, lowest first, and a bit that says that more follow. The number's
/// lowest bit is its sign.
std::int64_t take_signed_number(ByteReader& table) {
  std::int64_t bits = 0;
  for (int shift = 0; shift < 36; shift += 6) {
    const std::int64_t byte = table.take();
    bits |= (byte & 0x3f) << shift;
    if ((byte & 0x40) == 0) break;
  }
  return (bits & 1) != 0 ? -(bits >> 1) : bits >> 1;
}

/// From 3.11 on, only an entry's first byte has its top bit set. That byte has the entry's form, and the
/// length of its run of instructions. The bytes that we skip give columns.
int line_in_locations(ByteReader& table, std::int64_t line, std::int64_t instruction) {
  constexpr int same_line = 10;
  constexpr int two_lines_on = 12;
  constexpr int no_line = 15;
  for (std::int64_t end = 0; !table.is_at_end();) {
    const int byte = table.take();
    if ((byte & 0x80) == 0) continue;
    const int form = (byte >> 3) & 0xf;
    if (form > same_line && form != no_line)
      line += form <= two_lines_on ? form - same_line : take_signed_number(table);
    end += (byte & 7) + 1;
    if (end > instruction) return form == no_line ? 0 : static_cast<int>(line);
  }
  return 0;
}

}  // namespace

std::string_view text_of(Address string, std::span<char> room, const Layout& layout, Memory memory) {
  constexpr Address is_string_type = 1U << 28;
  if ((memory.read(memory.read(string + offset::object_type) + offset::type_flags) & is_string_type) == 0)
    return {};
  const auto state = memory.read<std::uint8_t>(string + offset::string_state);
  const std::size_t width = (state >> 2) & 7;
  const bool is_compact = (state & 0x20) != 0;
  const bool is_ascii = (state & 0x40) != 0;
  if (width != 1 && width != 2 && width != 4) return {};
  Address start = string + (is_compact && is_ascii ? layout.ascii_header : layout.unicode_header);
  if (!is_compact) start = memory.read(start);

  const std::size_t length = std::min(memory.read<std::size_t>(string + offset::object_length), room.size());
  ByteReader characters(start, length * width, memory);
  std::size_t size = 0;
  while (!characters.is_at_end()) {
    std::uint32_t character = 0;
    for (std::size_t byte = 0; byte < width; ++byte)
      character |= std::uint32_t{characters.take()} << (8 * byte);
    const std::size_t written = write_utf8(character, room.subspan(size));
    if (written == 0) break;
    size += written;
  }
  return {room.data(), size};
}

int line_of(Address code, std::int64_t instruction, const Layout& layout, Memory memory) {
  // The limit only ends the reading of what is no table at all.
  constexpr std::size_t longest_table = 1U << 24;
  const int first_line = memory.read<int>(code + layout.code_first_line);
  if (instruction < 0) return first_line;
  const Address bytes = memory.read(code + layout.code_lines);
  const auto size = std::min(memory.read<std::size_t>(bytes + offset::object_length), longest_table);
  ByteReader table(bytes + offset::bytes_content, size, memory);
  return layout.minor == 10 ? line_in_pairs(table, first_line, instruction)
                            : line_in_locations(table, first_line, instruction);
}

}  // namespace streamjam::cpython
