#pragma once

#include <map>

#include "common/python/memory.hpp"
#include "host/process/proc_files.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {

/// The memory and the modules of a process that has no trace.
class RemoteProcess {
 public:
  /// `symbols` must outlive this.
  RemoteProcess(pid_t process, Symbols& names);

  [[nodiscard]] CodeAddress code_at(std::uint64_t address) const;
  /// Where a function or a variable is, in the first module whose file's name begins like this. An empty name
  /// stands for the program itself. 0 if there is none.
  [[nodiscard]] std::uint64_t address_of(std::string_view module, std::string_view symbol) const;
  [[nodiscard]] bool has_module(std::string_view name) const { return find(name) != nullptr; }
  [[nodiscard]] bool is_shared(std::uint64_t address) const;
  /// The id of the thread with this pthread_t, as the process itself counts them. 0 if that cannot be read.
  [[nodiscard]] pid_t id_of_thread(std::uint64_t handle) const;

  struct Module {
    /// It opens the file from here, even if the process is in a container.
    std::string path;
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t bias = 0;
  };

  const pid_t id;
  const cpython::Memory memory;
  Symbols& symbols;
  std::vector<Module> modules;

 private:
  [[nodiscard]] const Module* find(std::string_view name) const;

  std::vector<MemoryMapping> mappings_;
  std::string executable_;
  /// Where a pthread_t's structure has the thread's id.
  std::uint32_t offset_of_id_ = 0;
};

}  // namespace streamjam::watched
