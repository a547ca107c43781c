#include "host/kernels/cubin.hpp"

#include <elfutils/libdw.h>
#include <gelf.h>

#include <memory>

#include "host/kernels/device_names.hpp"

namespace streamjam::watched {
namespace {

/// The innermost function that holds the address. A kernel's size covers its own copies of other functions.
std::string function_holding(Elf* elf, std::uint64_t address) {
  std::string name;
  std::uint64_t start = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_SYMTAB) continue;
    Elf_Data* symbols = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int index = 0; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_value <= start ||
          address - symbol.st_value >= symbol.st_size)
        continue;
      const char* found = elf_strptr(elf, header.sh_link, symbol.st_name);
      name = found != nullptr ? found : "";
      start = symbol.st_value;
    }
  }
  return name;
}

/// The last row at or before the address, unless its sequence has ended by then.
Dwarf_Line* row_for(Dwarf_Lines* lines, std::size_t count, std::uint64_t address) {
  Dwarf_Line* found = nullptr;
  for (std::size_t index = 0; index < count; ++index) {
    Dwarf_Line* row = dwarf_onesrcline(lines, index);
    Dwarf_Addr start = 0;
    bool is_end = false;
    if (dwarf_lineaddr(row, &start) != 0 || dwarf_lineendsequence(row, &is_end) != 0 || start > address)
      break;
    found = is_end ? nullptr : row;
  }
  return found;
}

/// With -lineinfo there is only a table of lines, in which a row of inlined code names the row of its call.
void add_frames(Dwarf* dwarf, std::uint64_t address, const std::string& function, Stack& stack) {
  constexpr std::size_t deepest = 64;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  std::size_t count = 0;
  for (Dwarf_Off next = 0;
       dwarf_next_lines(dwarf, next, &next, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    Dwarf_Line* row = row_for(lines, count, address);
    if (row == nullptr) continue;
    for (; row != nullptr && stack.size() < deepest; row = dwarf_linecontext(lines, row)) {
      int line = 0;
      dwarf_lineno(row, &line);
      const char* file = dwarf_linesrc(row, nullptr, nullptr);
      const char* name =
          dwarf_linecontext(lines, row) != nullptr ? dwarf_linefunctionname(dwarf, row) : function.c_str();
      stack.push_back(device_frame(name != nullptr ? name : "", file != nullptr ? file : "", line));
    }
    return;
  }
}

}  // namespace

DeviceCode read_cubin(std::string_view image, std::uint64_t entry,
                      const std::vector<std::uint64_t>& addresses) {
  // libelf wants memory that it may write to, and that is aligned.
  std::string copy(image);
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_memory(copy.data(), copy.size()), elf_end);
  if (!elf) return {};
  DeviceCode code{.kernel = device_frame(function_holding(elf.get(), entry), "", 0).function};
  if (code.kernel.empty()) return code;
  const std::unique_ptr<Dwarf, int (*)(Dwarf*)> dwarf(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr),
                                                      dwarf_end);
  for (const std::uint64_t address : addresses) {
    if (dwarf) add_frames(dwarf.get(), address, function_holding(elf.get(), address), code.stack);
  }
  return code;
}

}  // namespace streamjam::watched
