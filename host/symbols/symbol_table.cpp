#include "host/symbols/symbol_table.hpp"

#include <tuple>

namespace streamjam::watched {

SymbolTable::SymbolTable(const ElfFile& file) {
  Elf_Scn* section = file.section(".symtab");
  if (section == nullptr) section = file.section(".dynsym");
  GElf_Shdr about{};
  if (gelf_getshdr(section, &about) == nullptr) return;
  const Elf_Data* names = elf_getdata(elf_getscn(file.get(), about.sh_link), nullptr);
  if (names == nullptr || names->d_buf == nullptr) return;
  names_ = {static_cast<const char*>(names->d_buf), names->d_size};
  entries_ = elf_getdata(section, nullptr);

  std::vector<RangeMap<int>::Range> ranges;
  GElf_Sym entry{};
  for (int index = 0; gelf_getsym(entries_, index, &entry) != nullptr; ++index) {
    const int type = GELF_ST_TYPE(entry.st_info);
    if ((type == STT_FUNC || type == STT_OBJECT) && entry.st_shndx != SHN_UNDEF && entry.st_size > 0)
      ranges.push_back({entry.st_value, entry.st_value + entry.st_size, index});
  }
  by_address_ = RangeMap<int>(std::move(ranges));
}

std::optional<Symbol> SymbolTable::symbol(int index) const {
  GElf_Sym entry{};
  if (gelf_getsym(entries_, index, &entry) == nullptr || entry.st_name >= names_.size()) return {};
  std::string_view name = names_.substr(entry.st_name);
  name = name.substr(0, name.find('\0'));
  if (name.empty()) return {};
  return Symbol{name.substr(0, name.find_first_of(".@", 1)), entry.st_value, entry.st_size};
}

std::optional<Symbol> SymbolTable::at(std::uint64_t address) const {
  // Of a function's aliases, the public one has the fewest underscores in front.
  const auto rank = [address](const Symbol& alias) {
    return std::tuple(address - alias.start, alias.name.find_first_not_of('_'), alias.name.size(), alias.name);
  };
  std::optional<Symbol> best;
  for (const auto& range : by_address_.holding(address)) {
    const auto alias = symbol(range.value);
    if (alias && (!best || rank(*alias) < rank(*best))) best = alias;
  }
  return best;
}

std::optional<Symbol> SymbolTable::named(std::string_view name) const {
  const std::string whole = std::string(name) + '\0';
  GElf_Sym entry{};
  for (int index = 0; gelf_getsym(entries_, index, &entry) != nullptr; ++index) {
    if (entry.st_shndx != SHN_UNDEF && entry.st_name < names_.size() && names_.substr(entry.st_name).starts_with(whole))
      return symbol(index);
  }
  return {};
}

}  // namespace streamjam::watched
