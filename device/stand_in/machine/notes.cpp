#include "device/stand_in/machine/notes.hpp"

#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "common/text/format.hpp"
#include "device/stand_in/machine/refusal.hpp"

namespace streamjam::stand_in {
namespace {

/// Whether this is the first time that the words are given. Past 1,024 different ones, it always is.
bool is_new(std::string_view words) {
  static constinit std::array<std::atomic<std::size_t>, 1024> seen{};
  const std::size_t hash = std::hash<std::string_view>()(words) | 1U;
  for (auto& place : seen) {
    std::size_t found = 0;
    if (place.compare_exchange_strong(found, hash)) return true;
    if (found == hash) return false;
  }
  return true;
}

}  // namespace

// The file is opened anew each time, since the program may close any descriptor. The system calls are made
// directly, so that they are no cancellation points.
void note(NoteKind kind, std::string_view fields) {
  const char* path =
      std::getenv(notes_variable);  // NOLINT(concurrency-mt-unsafe): the driver reads its own too.
  if (path == nullptr) return;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  const std::string line = text("{}\t{}\t{}\n", name_of(kind), getpid(), fields);
  syscall(SYS_write, file, line.data(), line.size());
  syscall(SYS_close, file);
}

void refuse_as_not_modelled(std::string_view what) {
  if (is_new(what)) note(NoteKind::not_modelled, what);
  throw Refusal(CUDA_ERROR_NOT_SUPPORTED);
}

void check_libraries() {
  std::string_view needed;
  const auto look_at = [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
    auto& library = *static_cast<std::string_view*>(found);
    const std::string_view refused = refused_library(file_name(module->dlpi_name));
    // PyTorch brings the others.
    if (library.empty() || refused == "PyTorch") library = refused;
    return 0;
  };
  dl_iterate_phdr(look_at, &needed);
  if (!needed.empty()) give_up(NoteKind::needs, needed);
}

void give_up(NoteKind kind, std::string_view fields) {
  note(kind, fields);
  _exit(3);
}

}  // namespace streamjam::stand_in
