#include "host/symbols/symbol_table.hpp"

#include <tuple>

namespace streamjam::watched {

SymbolTable::SymbolTable(const ElfFile& file) : elf_(file.get()) {
  Elf_Scn* section = file.section(".symtab");
  if (section == nullptr) section = file.section(".dynsym");
  GElf_Shdr about{};
  if (gelf_getshdr(section, &about) == nullptr) return;
  entries_ = elf_getdata(section, nullptr);
  if (entries_ == nullptr) return;
  names_section_ = about.sh_link;
  count_ = static_cast<int>(entries_->d_size / gelf_fsize(elf_, ELF_T_SYM, 1, EV_CURRENT));

  std::vector<RangeMap<int>::Range> ranges;
  ranges.reserve(count_);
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
  if (gelf_getsym(entries_, index, &entry) == nullptr || entry.st_shndx == SHN_UNDEF) return {};
  const char* letters = elf_strptr(elf_, names_section_, entry.st_name);
  if (letters == nullptr || *letters == '\0') return {};
  const std::string_view name = letters;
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
  for (int index = 0; index < count_; ++index) {
    if (const auto found = symbol(index); found && found->name == name) return found;
  }
  return {};
}

}  // namespace streamjam::watched
