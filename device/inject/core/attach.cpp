#include "device/inject/core/attach.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <tuple>

#include "device/inject/core/caches.hpp"
#include "device/inject/core/sites.hpp"
#include "device/inject/core/threads.hpp"

namespace streamjam::inject {
namespace {

constinit std::array<char, sizeof(sockaddr_un::sun_path)> socket_name{};
constinit pid_t traced_process = 0;

/// A request to cancel the thread must wait for one of the program's own calls.
class PutsOffCancelling {
 public:
  PutsOffCancelling() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &earlier_); }
  PutsOffCancelling(const PutsOffCancelling&) = delete;
  PutsOffCancelling& operator=(const PutsOffCancelling&) = delete;
  ~PutsOffCancelling() { pthread_setcancelstate(earlier_, nullptr); }

 private:
  int earlier_ = PTHREAD_CANCEL_ENABLE;
};

template <typename Memory>
Memory* map(int flags, int descriptor) {
  void* address = mmap(nullptr, sizeof(Memory), PROT_READ | PROT_WRITE, flags | MAP_NORESERVE, descriptor, 0);
  if (address == MAP_FAILED) return nullptr;
  madvise(address, sizeof(Memory), MADV_DONTDUMP);
  return static_cast<Memory*>(address);
}

/// Makes the memory, lets `prepare` fill it, and sends it. Returns nullptr unless the watcher has it.
template <typename Memory, typename Prepare>
Memory* share(Message::Kind kind, Prepare prepare) {
  const PutsOffCancelling puts_off_cancelling;
  // Past this limit, ftruncate would kill the program.
  rlimit file_size{};
  const bool fits = getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur >= sizeof(Memory);
  const int descriptor = fits ? memfd_create("streamjam", MFD_CLOEXEC) : -1;
  Memory* memory = ftruncate(descriptor, sizeof(Memory)) == 0 ? map<Memory>(MAP_SHARED, descriptor) : nullptr;
  const bool is_ready = memory != nullptr && prepare(*memory);
  Message message{.kind = kind};
  std::string_view(program_invocation_short_name).copy(message.program.data(), message.program.size() - 1);
  const bool is_sent = tell_watcher(message, is_ready ? descriptor : -1);
  close(descriptor);
  if (memory != nullptr && !(is_ready && is_sent)) munmap(std::exchange(memory, nullptr), sizeof(Memory));
  return memory;
}

bool begin_trace(Trace& fresh) {
  caches = map<Caches>(MAP_PRIVATE | MAP_ANONYMOUS, -1);
  if (caches == nullptr) return false;
  fresh.text.count = 1;
  attached_trace = &fresh;
  static constinit std::array<char, PATH_MAX> path{};
  fresh.program = add_text(program_invocation_short_name);
  const auto length = readlink("/proc/self/exe", path.data(), path.size());
  if (length > 0) fresh.executable = add_text({path.data(), static_cast<std::size_t>(length)});
  if (getcwd(path.data(), path.size()) != nullptr) fresh.folder = add_text(path.data());
  thread_record();
  return true;
}

void follow_forked_child() {
  const KeepsErrno keeps_errno;
  const Trace* parents = attached_trace.exchange(nullptr);
  if (parents == nullptr) return;
  const ThreadRecord* forker = this_thread.record;
  const bool is_drivers_own = forker != nullptr && forker->is_helper && forker->callback == 0;
  const bool follows_waits = parents->follows_waits;
  const bool answers_stack_signal = parents->answers_stack_signal;
  const bool has_inherited_cuda =
      attached_gpu_trace.exchange(nullptr) != nullptr || parents->has_inherited_cuda;
  // The parent's memory stays mapped, since a hook further up this stack may yet write to it. A private copy
  // takes its place.
  std::ignore = mmap(const_cast<Trace*>(parents), sizeof(Trace), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  const auto threads_left_behind = static_cast<std::int32_t>(caches->live_threads) - 1;
  munmap(caches, sizeof(Caches));
  const bool was_inside = std::exchange(this_thread, {}).is_inside;
  this_thread.is_inside = true;
  if (is_drivers_own) {
    tell_watcher({.kind = Message::Kind::drivers_own}, -1);
    return;
  }
  traced_process = getpid();
  has_had_two_threads = false;
  attached_trace = share<Trace>(Message::Kind::trace, [&](Trace& fresh) {
    fresh.follows_waits = follows_waits;
    fresh.answers_stack_signal = answers_stack_signal;
    fresh.is_forked = true;
    fresh.has_inherited_cuda = has_inherited_cuda;
    return begin_trace(fresh);
  });
  if (attached_trace != nullptr)
    note_incident({.kind = IncidentKind::fork, .site = unwind_site("fork"), .number = threads_left_behind});
  if (attached_trace == nullptr) this_thread = {};
  this_thread.is_inside = was_inside;
}

}  // namespace

bool attach() {
  static constinit std::atomic_flag has_tried;
  if (has_tried.test_and_set()) return attached_trace != nullptr;
  const KeepsErrno keeps_errno;
  const char* name =
      std::getenv(link_variable);  // NOLINT(concurrency-mt-unsafe): the loader has just read it.
  if (name == nullptr) return false;
  std::string_view(name).copy(socket_name.data(), socket_name.size() - 1);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the loader has just read it.
  if (const char* detail = std::getenv(history_variable)) {
    for (const HistoryDetail known : {HistoryDetail::sampled, HistoryDetail::all}) {
      if (detail == name_of(known)) history_detail = known;
    }
    for (const HistoryDetail known : {HistoryDetail::calls, HistoryDetail::blocked}) {
      if (detail == name_of(known)) light_history = known;
    }
  }
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  traced_process = getpid();
  follow_thread_ends();
  attached_trace = share<Trace>(Message::Kind::trace, begin_trace);
  if (attached_trace == nullptr) this_thread = {};
  pthread_atfork(nullptr, nullptr, follow_forked_child);
  this_thread.is_inside = was_inside;
  return attached_trace != nullptr;
}

bool attach_gpu_trace() {
  if (attached_gpu_trace != nullptr || !attach()) return attached_gpu_trace != nullptr;
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  attached_gpu_trace = share<GpuTrace>(Message::Kind::gpu_trace, [](GpuTrace& fresh) {
    constexpr std::size_t longest = 4096;
    static constinit std::array<char, longest> lines{};
    std::size_t length = 0;
    for (const char* const* entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
      const std::string_view variable = *entry;
      if (!variable.starts_with("CUDA_") || length + variable.size() >= longest) continue;
      length += variable.copy(&lines[length], variable.size());
      lines[length++] = '\n';
    }
    fresh.variables = add_text({lines.data(), length});
    for (const char* name : rank_variables) {
      // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver has just read its own variables.
      if (const char* rank = std::getenv(name); rank != nullptr && fresh.rank == 0)
        fresh.rank = add_text(rank);
    }
    return true;
  });
  this_thread.is_inside = was_inside;
  return attached_gpu_trace != nullptr;
}

bool tell_watcher(const Message& message, int descriptor) {
  const KeepsErrno keeps_errno;
  const PutsOffCancelling puts_off_cancelling;
  const int link = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (link < 0) return false;
  // This waits only if thousands of processes are ahead of it, as when the watcher has been stopped.
  const timeval patience{.tv_sec = 2};
  setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const LinkAddress address(socket_name.data());
  const pid_t watcher = connect(link, address.get(), address.size()) == 0 ? peer_of(link) : -1;
  const bool is_sent = watcher >= 0 && Envelope(message).send(link, descriptor);
  // Under Yama, this lets the debugger that the watcher starts attach.
  if (is_sent && watcher > 0 && message.kind == Message::Kind::gpu_trace) prctl(PR_SET_PTRACER, watcher);
  close(link);
  return is_sent;
}

const char* link_name() {
  return socket_name.data();
}

bool is_own_process() {
  return getpid() == traced_process;
}

}  // namespace streamjam::inject
