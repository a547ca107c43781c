// The library's way in: the driver calls InitializeInjection from cuInit.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "common/driver/environment.hpp"
#include "common/watch/link.hpp"
#include "device/inject/core/sites.hpp"
#include "device/inject/driver/subscription.hpp"
#include "device/inject/driver/symbol.hpp"

namespace streamjam::inject {
namespace {

WatcherSocket link_to_watcher;
/// Never destroyed: other threads may call CUDA while the process exits.
Process* followed_process;

bool connect_to_watcher() {
  const char* name = std::getenv(link_variable);  // NOLINT(concurrency-mt-unsafe): as the driver does now.
  if (name == nullptr) return false;
  const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (link < 0) return false;
  link_to_watcher = WatcherSocket(link);
  const LinkAddress address(name);
  return connect(link, address.get(), address.size()) == 0 && is_own_user(link) &&
         fcntl(link, F_SETFL, 0) == 0;
}

Trace* map_journal(int memory) {
  // Past this limit, ftruncate would kill the program.
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) != 0 || file_size.rlim_cur < sizeof(Trace)) return nullptr;
  if (ftruncate(memory, sizeof(Trace)) != 0) return nullptr;
  void* address =
      mmap(nullptr, sizeof(Trace), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0);
  if (address == MAP_FAILED) return nullptr;
  madvise(address, sizeof(Trace), MADV_DONTDUMP);
  return static_cast<Trace*>(address);
}

std::string cuda_variables() {
  std::string lines;
  for (const char* const* entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("CUDA_")) lines.append(*entry).append("\n");
  }
  return lines;
}

void note_exit() {
  if (attached_trace == nullptr) return;
  store(trace().exited, stamp_now());
  if (followed_process != nullptr) followed_process->prober.stop();
}

void in_forked_child() {
  if (attached_trace.exchange(nullptr) != nullptr) close(link_to_watcher.get());
}

void follow_program() {
  std::error_code ignored;
  trace().executable = add_text(std::filesystem::read_symlink("/proc/self/exe", ignored).native());
  trace().folder = add_text(std::filesystem::current_path(ignored).native());
  const std::string variables = cuda_variables();
  trace().variables = add_text(variables);
  auto made = std::make_unique<Process>(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
  made->launches_block = variables.find(std::string(variable::launch_blocking) + "=1") != std::string::npos;
  skip_frames_in(made->prober.address_in_driver());
  subscribe(*made);
  followed_process = made.release();
  followed_process->prober.start(link_to_watcher);
}

void attach() {
  const int memory = connect_to_watcher() ? memfd_create("streamjam", MFD_CLOEXEC) : -1;
  Trace* mapped = map_journal(memory);
  if (mapped == nullptr) {
    close(memory);
    close(link_to_watcher.get());
    return;
  }
  mapped->version = Trace::this_version;
  mapped->process = getpid();
  mapped->text.count = 1;
  skip_frames_in(reinterpret_cast<const void*>(attach));
  attached_trace = mapped;
  mapped->program = add_text(program_invocation_short_name);
  follow_mutexes();
  pthread_atfork(nullptr, nullptr, in_forked_child);
  std::atexit(note_exit);
  try {
    follow_program();
    mapped->is_followed = true;
  } catch (const std::exception& error) {
    report_problem(error.what());
  }
  Handover().send(link_to_watcher.get(), memory);
  close(memory);
}

}  // namespace
}  // namespace streamjam::inject

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int InitializeInjection() {
  static std::atomic_flag has_run;
  const int error = errno;
  if (!has_run.test_and_set()) streamjam::inject::attach();
  errno = error;
  return 1;
}
