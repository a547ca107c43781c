#pragma once

#include "host/symbols/elf_file.hpp"

// These look only on the local disk, and accept only a file that comes from the same build.
namespace streamjam::watched {

/// The file that a module's debug information was moved to, found by its build id or its debuglink.
std::optional<ElfFile> find_debug_file(const ElfFile& module);

/// The file in which dwz has put what several debug files share. `user` gives its name and its build id.
std::optional<ElfFile> find_shared_debug_file(const ElfFile& user, const char* name, std::string_view build_id);

}  // namespace streamjam::watched
