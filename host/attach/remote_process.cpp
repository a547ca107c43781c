#include "host/attach/remote_process.hpp"

#include <algorithm>
#include <filesystem>

#include "common/text/format.hpp"

namespace streamjam::watched {
namespace {

std::string path_from_here(pid_t process, const std::string& path) {
  const std::string through_its_root = text("/proc/{}/root{}", process, path);
  std::error_code error;
  return std::filesystem::equivalent(path, through_its_root, error) ||
                 !std::filesystem::exists(through_its_root, error)
             ? path
             : through_its_root;
}

/// Nothing can be read through a main thread that has ended.
pid_t live_thread_of(pid_t process) {
  const auto threads = threads_of(process);
  return threads.empty() ? process : threads.front();
}

}  // namespace

RemoteProcess::RemoteProcess(pid_t process, Symbols& names)
    : id(process), memory{true, live_thread_of(process)}, symbols(names), mappings_(mappings_of(process)) {
  const std::string link = text("/proc/{}/exe", memory.process);
  std::error_code error;
  const std::string program = std::filesystem::read_symlink(link, error);
  // The link still opens a program that has been built anew.
  executable_ = program.ends_with(" (deleted)") ? link : path_from_here(memory.process, program);
  std::string_view open_file;
  for (const MemoryMapping& mapping : mappings_) {
    // A module's variables that start at zero follow its file in a mapping with no name.
    const bool is_its_zeros =
        mapping.path.empty() && !open_file.empty() && mapping.start == modules.back().end;
    if (is_its_zeros || (!open_file.empty() && mapping.path == open_file)) {
      modules.back().end = mapping.end;
      if (is_its_zeros) open_file = {};
      continue;
    }
    if (mapping.is_shared || mapping.offset != 0 || !mapping.path.starts_with('/')) continue;
    std::string path = mapping.path == program ? executable_ : path_from_here(memory.process, mapping.path);
    const auto base = symbols.base_of(path);
    open_file = base ? std::string_view(mapping.path) : "";
    if (base) modules.push_back({std::move(path), mapping.start, mapping.end, mapping.start - *base});
  }
  // glibc describes its structures for debuggers, each field as its size, its count and its offset.
  for (const char* library : {"libc.so", "libpthread"}) {
    if (const auto field = address_of(library, "_thread_db_pthread_tid"))
      offset_of_id_ = memory.read<std::array<std::uint32_t, 3>>(field)[2];
  }
}

CodeAddress RemoteProcess::code_at(std::uint64_t address) const {
  const auto module = std::ranges::upper_bound(modules, address, {}, &Module::end);
  return module != modules.end() && module->start <= address
             ? CodeAddress{module->path, address - module->bias}
             : CodeAddress();
}

const RemoteProcess::Module* RemoteProcess::find(std::string_view name) const {
  const auto found = std::ranges::find_if(modules, [&](const Module& module) {
    return name.empty() ? module.path == executable_ : file_name(module.path).starts_with(name);
  });
  return found != modules.end() ? &*found : nullptr;
}

std::uint64_t RemoteProcess::address_of(std::string_view module, std::string_view symbol) const {
  const Module* found = find(module);
  const auto address = found != nullptr ? symbols.address_of(found->path, symbol) : std::nullopt;
  return address ? *address + found->bias : 0;
}

bool RemoteProcess::is_shared(std::uint64_t address) const {
  const auto found = std::ranges::upper_bound(mappings_, address, {}, &MemoryMapping::end);
  return found == mappings_.end() || found->is_shared;
}

pid_t RemoteProcess::id_of_thread(std::uint64_t handle) const {
  return offset_of_id_ != 0 ? memory.read<pid_t>(handle + offset_of_id_) : 0;
}

}  // namespace streamjam::watched
