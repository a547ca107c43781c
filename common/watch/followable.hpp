#pragma once

#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

#include <climits>
#include <optional>
#include <span>

#include "common/watch/program_file.hpp"

// Whether a program that is about to be started will load the preloaded library. The watcher asks this of the
// command, and the library of all that the command starts. Nothing here allocates, but it changes errno.
namespace streamjam::watched {

/// What keeps the library out of a program.
struct Obstacle {
  /// Completes "it ...". Empty if there is no obstacle.
  std::string_view fact;
  /// The program's loader would fail or complain if LD_PRELOAD named the library.
  bool rejects_preload = false;
  /// The program is a script, and the fact is about its interpreter.
  bool is_of_interpreter = false;

  explicit operator bool() const { return !fact.empty(); }

  /// Writes what completes "cannot watch NAME: ...", and a zero.
  void explain(std::span<char> reason) const {
    const std::string_view subject = is_of_interpreter ? "its interpreter " : "it ";
    std::size_t length = subject.copy(reason.data(), reason.size() - 1);
    length += fact.copy(&reason[length], reason.size() - 1 - length);
    reason[length] = '\0';
  }
};

namespace followable {

inline bool may_execute(int folder, const char* path, struct stat& status) {
  return fstatat(folder, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
         faccessat(folder, path, X_OK, AT_EACCESS) == 0;
}

inline bool is_loader_of_glibc(std::string_view name) {
  return name.starts_with("ld-linux") || name.starts_with("ld-2.") || name == "ld.so";
}

/// The loader ignores LD_PRELOAD in a program that has more rights than its user.
inline bool gains_rights(const ProgramFile& file, const struct stat& status) {
  const bool sets_user = (status.st_mode & S_ISUID) != 0;
  const bool sets_group = (status.st_mode & S_ISGID) != 0 && (status.st_mode & S_IXGRP) != 0;
  const bool gains = (sets_user && status.st_uid != getuid()) || (sets_group && status.st_gid != getgid()) ||
                     (getuid() != 0 && fgetxattr(file.descriptor(), "security.capability", nullptr, 0) > 0);
  if (!gains || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) return false;
  struct statfs mount{};
  return fstatfs(file.descriptor(), &mount) != 0 || (mount.f_flags & ST_NOSUID) == 0;
}

inline Obstacle obstacle_of_linking(const ProgramFile& file, std::string_view name) {
  const bool names_loader = *file.interpreter() != '\0';
  // A loader can be run as a program, and then it names no loader itself.
  const std::string_view loader = names_loader ? file_name_of(file.interpreter()) : name;
  if (is_loader_of_glibc(loader)) return {};
  if (loader.starts_with("ld-musl")) return {"is linked with musl, and not with glibc", true};
  if (names_loader) return {"does not use glibc's loader", true};
  // Python runs glibc's ldconfig to find libraries. It has one thread and no CUDA, so there is nothing to
  // miss.
  if (name == "ldconfig" || name == "ldconfig.real") return {};
  return {"is statically linked"};
}

inline Obstacle obstacle_of_binary(const ProgramFile& file, std::string_view name,
                                   const struct stat& status) {
  using enum ProgramFile::Format;
  if (file.format() == elf_32_bit) return {"is a 32-bit program", true};
  if (file.format() == elf_of_another_machine) return {"is built for another kind of processor", true};
  const Obstacle of_linking = file.format() == elf ? obstacle_of_linking(file, name) : Obstacle{};
  if (of_linking || file.format() == other || !gains_rights(file, status)) return of_linking;
  return {"is set-user-ID, set-group-ID or has capabilities, so the loader ignores LD_PRELOAD"};
}

}  // namespace followable

/// `folder` and `path` are as openat takes them. Returns nothing if an exec of that file would fail.
inline std::optional<Obstacle> obstacle_in_file(int folder, const char* path, int scripts_left = 5) {
  struct stat status{};
  if (!followable::may_execute(folder, path, status)) return std::nullopt;
  const ProgramFile file(folder, path);
  if (file.format() == ProgramFile::Format::script) {
    if (scripts_left == 0) return std::nullopt;
    auto obstacle = obstacle_in_file(AT_FDCWD, file.interpreter(), scripts_left - 1);
    if (obstacle) obstacle->is_of_interpreter = true;
    return obstacle;
  }
  // An emulator looks for another machine's loader in a place of its own.
  const bool needs_loader =
      *file.interpreter() != '\0' && file.format() != ProgramFile::Format::elf_of_another_machine;
  if (needs_loader && access(file.interpreter(), X_OK) != 0) return std::nullopt;
  return followable::obstacle_of_binary(file, file_name_of(path), status);
}

/// The same for the file that execvp would run. `search_path` is the value of PATH, or null if it has none.
inline std::optional<Obstacle> obstacle_in_command(const char* command, const char* search_path) {
  const std::string_view name = command;
  if (name.find('/') != std::string_view::npos) return obstacle_in_file(AT_FDCWD, command);
  const std::string_view folders = search_path != nullptr ? search_path : "/bin:/usr/bin";
  std::array<char, PATH_MAX> path{};
  for (std::size_t start = 0, end = 0; start <= folders.size(); start = end + 1) {
    end = std::min(folders.find(':', start), folders.size());
    if (end - start + name.size() + 2 > path.size()) continue;
    std::size_t length = folders.copy(path.data(), end - start, start);
    if (length > 0) path[length++] = '/';
    path[length + name.copy(&path[length], name.size())] = '\0';
    if (const auto obstacle = obstacle_in_file(AT_FDCWD, path.data())) return obstacle;
  }
  return std::nullopt;
}

}  // namespace streamjam::watched
