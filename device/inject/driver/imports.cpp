#include "device/inject/driver/imports.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <functional>
#include <span>

#include "device/inject/core/next.hpp"
#include "device/inject/driver/modules.hpp"
#include "device/inject/driver/thunks.hpp"

namespace streamjam::inject {
namespace {

#ifdef __x86_64__
constexpr std::array import_relocations{R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT};
#else
constexpr std::array import_relocations{R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT};
#endif

/// The table through which one module calls the functions of others.
class ImportTable {
 public:
  ImportTable(const link_map& map, const LoadedModule& module) : map_(map), module_(module) {}

  /// Takes the name of an import, and gives what it is to lead to, or nullptr to leave it.
  using Choice = std::function<void*(const char* name)>;

  void rebind(const Choice& choose) const {
    for (const auto& relocation : relocations(DT_JMPREL, DT_PLTRELSZ, 0)) rebind(relocation, choose);
    // The relative relocations come first. A large library has millions.
    for (const auto& relocation : relocations(DT_RELA, DT_RELASZ, value_of(DT_RELACOUNT)))
      rebind(relocation, choose);
  }

 private:
  [[nodiscard]] std::uintptr_t value_of(Elf64_Sxword tag) const {
    const Elf64_Dyn* entry = map_.l_ld;
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  /// The loader has added the module's base to these addresses, unless its dynamic section is read-only.
  template <typename Element>
  [[nodiscard]] const Element* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value_of(tag);
    return std::bit_cast<const Element*>(address < map_.l_addr ? address + map_.l_addr : address);
  }

  [[nodiscard]] std::span<const Elf64_Rela> relocations(Elf64_Sxword start, Elf64_Sxword bytes,
                                                        std::size_t skipped) const {
    const std::span all(table<Elf64_Rela>(start), value_of(bytes) / sizeof(Elf64_Rela));
    return all.subspan(std::min(skipped, all.size()));
  }

  void rebind(const Elf64_Rela& relocation, const Choice& choose) const {
    if (std::ranges::count(import_relocations, static_cast<int>(ELF64_R_TYPE(relocation.r_info))) == 0)
      return;
    const Elf64_Sym& symbol = symbols_[ELF64_R_SYM(relocation.r_info)];
    if (symbol.st_shndx != SHN_UNDEF) return;
    if (void* function = choose(names_ + symbol.st_name)) write(map_.l_addr + relocation.r_offset, function);
  }

  /// The loader protects the whole pages of a module's RELRO segment.
  void write(std::uintptr_t address, void* function) const {
    const auto page_size = static_cast<std::uintptr_t>(getpagesize());
    const auto page_of = [&](std::uintptr_t byte) { return byte / page_size * page_size; };
    const auto protects_it = [&](const Elf64_Phdr& header) {
      const std::uintptr_t start = map_.l_addr + header.p_vaddr;
      return header.p_type == PT_GNU_RELRO && page_of(start) <= address &&
             address < page_of(start + header.p_memsz);
    };
    const bool is_protected =
        std::ranges::any_of(std::span(module_.headers, module_.header_count), protects_it);
    auto* const page = std::bit_cast<void*>(page_of(address));
    if (is_protected && mprotect(page, page_size, PROT_READ | PROT_WRITE) != 0) return;
    std::atomic_ref(*std::bit_cast<void**>(address)).store(function);
    if (is_protected) mprotect(page, page_size, PROT_READ);
  }

  const link_map& map_;
  const LoadedModule& module_;
  const Elf64_Sym* symbols_ = table<Elf64_Sym>(DT_SYMTAB);
  const char* names_ = table<char>(DT_STRTAB);
};

void* thunk_for_import(const char* name, const link_map& importer) {
  if (!is_driver_name(name)) return nullptr;
  void* bound = real_dlsym()(RTLD_DEFAULT, name);
  if (bound == nullptr) bound = find_from(&importer, name);
  return bound != nullptr && driver_at(bound) != nullptr ? thunk_for(bound, name) : nullptr;
}

void* unhooked_lock_function(const char* name) {
  const std::string_view function = name;
  const bool is_for_a_lock =
      function.starts_with("pthread_mutex_") || function.starts_with("pthread_rwlock_");
  const bool is_hooked = is_for_a_lock && function.ends_with("lock") &&
                         module_at(real_dlsym()(RTLD_DEFAULT, name)) == module_at(&import_relocations);
  return is_hooked ? find_next(name) : nullptr;
}

}  // namespace

void rebind_imports(void* driver) {
  for (const LoadedModule& module : loaded_modules()) {
    void* library = dlopen(module.path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (library == nullptr) continue;
    // Another thread may have unloaded it since the list was made.
    if (const link_map* map = module_at(module.headers); map == library) {
      ImportTable(*map, module).rebind([&](const char* name) {
        return library == driver ? unhooked_lock_function(name) : thunk_for_import(name, *map);
      });
    }
    dlclose(library);
  }
}

}  // namespace streamjam::inject
