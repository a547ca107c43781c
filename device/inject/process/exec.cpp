// Hooks of the functions that start a program. They keep the next program followed, or tell the watcher why
// it will not be. They run in children of vfork, so they use no memory but the stack.

#include <alloca.h>
#include <pthread.h>
#include <spawn.h>

#include <charconv>
#include <cstdarg>

#include "common/watch/followable.hpp"
#include "device/inject/core/attach.hpp"
#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/process/exec_environment.hpp"

namespace streamjam::inject {
namespace {

/// The file that a call names.
struct ExecTarget {
  /// If it is empty, `folder` is the file itself.
  const char* path;
  bool is_searched_for = false;
  int folder = AT_FDCWD;
};

/// What will become of the next program.
struct ExecOutlook {
  bool preloads = true;
  /// What to tell the watcher, if the program will run and not be followed.
  std::optional<Message> notice;
};

ExecOutlook outlook_of(std::optional<Obstacle> obstacle, const char* path) {
  if (!obstacle) return {};
  if (!can_read_library()) obstacle = {"starts where libstreamjam-watch.so cannot be read", true};
  if (!*obstacle) return {};
  Message notice{.kind = Message::Kind::unfollowed};
  file_name_of(path).copy(notice.program.data(), notice.program.size() - 1);
  obstacle->explain(notice.reason);
  return {!obstacle->rejects_preload, notice};
}

[[gnu::noinline]] ExecOutlook outlook_of_descriptor(int descriptor) {
  constexpr std::string_view folder = "/proc/self/fd/";
  std::array<char, 32> link{};
  std::to_chars(std::ranges::copy(folder, link.data()).out, &link.back(), descriptor);
  std::array<char, PATH_MAX> path{};
  const bool has_name = readlink(link.data(), path.data(), path.size() - 1) > 0;
  return outlook_of(obstacle_in_file(AT_FDCWD, link.data()), has_name ? path.data() : link.data());
}

// It is not inlined, so that its buffers are off the stack when the real function runs.
[[gnu::noinline]] ExecOutlook outlook_of(const ExecTarget& target) {
  const KeepsErrno keeps_errno;
  if (target.is_searched_for)
    return outlook_of(obstacle_in_command(target.path, value_in(environ, "PATH")), target.path);
  if (target.folder != AT_FDCWD && *target.path == '\0') return outlook_of_descriptor(target.folder);
  return outlook_of(obstacle_in_file(target.folder, target.path), target.path);
}

/// In a child of vfork this changes the state of the parent's thread, which sleeps until it is changed back.
void tell_of_unfollowed(const Message& notice) {
  int could_be_cancelled = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &could_be_cancelled);
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  tell_watcher(notice);
  this_thread.is_inside = was_inside;
  pthread_setcancelstate(could_be_cancelled, nullptr);
}

template <typename Start>
int start_with_environment(char* const* given, bool preloads, Start start) {
  const NextEnvironment next(given, preloads);
  const std::size_t size = next.size();
  if (size == 0) return start(given);
  void* memory = alloca(size);
  return start(next.build(memory));
}

/// `exec` calls the real function with the environment that it is given.
template <typename Exec>
int follow_exec(const ExecTarget& target, char* const* environment, Exec exec) {
  if (!is_for_our_watcher(environment)) return exec(environment);
  const ExecOutlook outlook = outlook_of(target);
  if (outlook.notice) tell_of_unfollowed(*outlook.notice);
  return start_with_environment(environment, outlook.preloads, exec);
}

/// `spawn` calls the real function with the place for the child's id and the environment that it is given.
template <typename Spawn>
int follow_spawn(const ExecTarget& target, pid_t* child, char* const* environment, Spawn spawn) {
  if (!is_for_our_watcher(environment)) return spawn(child, environment);
  ExecOutlook outlook = outlook_of(target);
  pid_t own_place = 0;
  if (child == nullptr) child = &own_place;
  const int error = start_with_environment(environment, outlook.preloads,
                                           [&](char* const* next) { return spawn(child, next); });
  if (error == 0 && outlook.notice) {
    outlook.notice->process = *child;
    tell_of_unfollowed(*outlook.notice);
  }
  return error;
}

int exec_file(const char* path, char* const* arguments, char* const* environment) {
  return follow_exec({path}, environment,
                     [&](char* const* next) { return STREAMJAM_NEXT(execve)(path, arguments, next); });
}

int exec_command(const char* name, char* const* arguments, char* const* environment) {
  return follow_exec({name, true}, environment,
                     [&](char* const* next) { return STREAMJAM_NEXT(execvpe)(name, arguments, next); });
}

/// Gathers the arguments of execl and its like. With `has_environment`, that comes after their closing null.
// NOLINTBEGIN(clang-analyzer-valist.Uninitialized): each caller has started the list.
int exec_list(decltype(&exec_file) exec, const char* path, const char* first, va_list rest,
              bool has_environment) {
  va_list counted;
  va_copy(counted, rest);
  std::size_t count = 1;
  while (va_arg(counted, char*) != nullptr) ++count;
  va_end(counted);
  auto* const arguments = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  arguments[0] = const_cast<char*>(first);
  for (std::size_t index = 1; index <= count; ++index) arguments[index] = va_arg(rest, char*);
  return exec(path, arguments, has_environment ? va_arg(rest, char* const*) : environ);
}
// NOLINTEND(clang-analyzer-valist.Uninitialized)

}  // namespace

// glibc's own functions call each other directly, so each one needs a hook.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved.

STREAMJAM_HOOK int execve(const char* path, char* const* arguments, char* const* environment) noexcept {
  return exec_file(path, arguments, environment);
}

STREAMJAM_HOOK int execv(const char* path, char* const* arguments) noexcept {
  return exec_file(path, arguments, environ);
}

STREAMJAM_HOOK int execvpe(const char* name, char* const* arguments, char* const* environment) noexcept {
  return exec_command(name, arguments, environment);
}

STREAMJAM_HOOK int execvp(const char* name, char* const* arguments) noexcept {
  return exec_command(name, arguments, environ);
}

STREAMJAM_HOOK int execl(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_file, path, first, rest, false);
  va_end(rest);
  return result;
}

STREAMJAM_HOOK int execle(const char* path, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_file, path, first, rest, true);
  va_end(rest);
  return result;
}

STREAMJAM_HOOK int execlp(const char* name, const char* first, ...) noexcept {
  va_list rest;
  va_start(rest, first);
  const int result = exec_list(exec_command, name, first, rest, false);
  va_end(rest);
  return result;
}

STREAMJAM_HOOK int fexecve(int file, char* const* arguments, char* const* environment) noexcept {
  return follow_exec({.path = "", .folder = file}, environment,
                     [&](char* const* next) { return STREAMJAM_NEXT(fexecve)(file, arguments, next); });
}

STREAMJAM_HOOK int execveat(int folder, const char* path, char* const* arguments, char* const* environment,
                            int flags) noexcept {
  return follow_exec({.path = path, .folder = folder}, environment, [&](char* const* next) {
    return STREAMJAM_NEXT(execveat)(folder, path, arguments, next, flags);
  });
}

STREAMJAM_HOOK int posix_spawn(pid_t* child, const char* path, const posix_spawn_file_actions_t* actions,
                               const posix_spawnattr_t* attributes, char* const* arguments,
                               char* const* environment) {
  return follow_spawn({path}, child, environment, [&](pid_t* place, char* const* next) {
    return STREAMJAM_NEXT(posix_spawn)(place, path, actions, attributes, arguments, next);
  });
}

STREAMJAM_HOOK int posix_spawnp(pid_t* child, const char* name, const posix_spawn_file_actions_t* actions,
                                const posix_spawnattr_t* attributes, char* const* arguments,
                                char* const* environment) {
  return follow_spawn({name, true}, child, environment, [&](pid_t* place, char* const* next) {
    return STREAMJAM_NEXT(posix_spawnp)(place, name, actions, attributes, arguments, next);
  });
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace streamjam::inject
