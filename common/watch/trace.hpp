#pragma once

#include "common/watch/dependency.hpp"
#include "common/watch/history.hpp"

// What the injected library writes about one process, and `watch` reads from outside. It is plain data, all
// zeros at the start, and takes memory only where it is touched.
namespace streamjam::watched {

inline constexpr std::size_t most_threads = 16384;
/// A site keeps this many of its innermost frames of each kind.
inline constexpr std::size_t most_native_frames = 64;
inline constexpr std::size_t most_python_frames = 48;

/// An instruction of native code.
struct Frame {
  /// no_id for code that is in no file.
  Id module;
  /// As the module's file counts addresses.
  std::uint32_t address;
};

struct PythonFrame {
  Text file;
  Text function;
  std::int32_t line;
  /// Native code called this frame, so the interpreter's loop was entered anew for it.
  bool is_entry;
};

/// One stack from which one function was called. Its frames are ranges of the trace's two tables of frames,
/// innermost first.
struct Site {
  Text function;
  /// The first kernel that was launched from here.
  Text kernel;
  Id frames;
  Id python_frames;
  std::uint16_t depth;
  std::uint16_t python_depth;
  /// The first of its incidents, plus one.
  Id incident;
  // The rest is kept only with a history.
  /// The same for the same stack in every run of the same build.
  std::uint64_t fingerprint;
  /// How often a thread has come here, and when that last became an event.
  std::uint64_t arrivals;
  Stamp sampled;
};

struct ModuleRecord {
  /// Its code lies in this range. `start` is 0 while the record is being written.
  std::uint64_t start;
  std::uint64_t end;
  /// What the loader added to the addresses of its file.
  std::uint64_t bias;
  /// As the loader has it, so it may be relative to the trace's `folder`.
  Text path;
};

/// The wait that a thread is in.
struct WaitRecord {
  /// 0 if it is in none, or while the record is being written.
  Stamp since = 0;
  /// The address of what it waits on, the handle of a thread, the id of a process, or a descriptor.
  std::uint64_t object = 0;
  /// For a condition variable, the mutex that the thread must take again. For the GIL, the
  /// handle of the thread that holds it, or 0. For a mutex, the id of its owner as the wait began. For a
  /// join, the thread's place in the trace.
  std::uint64_t partner = 0;
  Id site = no_id;
  WaitKind kind = WaitKind::mutex;
  bool has_deadline = false;
};

/// A lock that a thread holds.
struct Hold {
  /// 0 once it has been released.
  std::uint64_t object;
  /// Return addresses of the call that took it, innermost first and ended by 0. Only the first is certain.
  std::array<std::uint64_t, 6> callers;
  /// The dependency that took it, or no_id.
  Id taken;
  /// The thread has given it up and taken it again, in a wait on a condition variable.
  bool has_waited;
  /// It is a read lock, which other threads may hold too.
  bool is_shared;
};

struct alignas(64) ThreadRecord {
  /// The id of a thread that has been asked for, and has not begun to run.
  static constexpr std::int32_t starting = -1;

  /// The kernel's thread id, or 0 once the thread has ended.
  std::int32_t id;
  /// It serves the CUDA driver or this library, and not the program.
  bool is_helper;
  /// Its pthread_t.
  std::uint64_t handle;
  /// As it was when the thread began or ended.
  std::array<char, 16> name;
  Text python_name;
  /// Where it was made, or no_id.
  Id made_at;
  /// When it ended, or 0.
  Stamp ended;
  /// While it runs a host function: when the call that queued it entered. Otherwise 0.
  Stamp callback;
  WaitRecord wait;
  /// Its stack when it last answered stack_signal, and when that was.
  Id seen_at;
  Stamp seen;
  /// How many of `holds` are in use, and how many more locks it holds than there was room for.
  std::uint32_t held;
  std::uint32_t unlisted;
  std::array<Hold, 16> holds;
};

/// Who last took a Python lock. Any thread may release one, so these are kept by the lock's address. Two
/// locks may fall on one record, and then the later one has it.
struct PythonHold {
  std::uint64_t object;
  /// The thread, or no_id if it is not known.
  Id holder;
};

enum class IncidentKind : std::uint8_t {
  /// The process began as a copy of its parent, which had `number` other threads.
  fork,
  /// It called exit(), or main() returned. The site is no_id for the latter.
  exit,
  main_thread_exit,
  /// `number` is the signal that ends it.
  fatal_signal,
  /// The driver refused a call, since the parent had started CUDA before the fork.
  cuda_after_fork,
  /// `other_site` queued the callback in which the call was refused.
  call_in_callback,
  /// The call ruined the capture that `other_thread` began at `other_site`.
  spoiled_capture,
  failed_launch,
  unrecorded_event,
  legacy_stream,
  /// A kernel has faulted, so the context is lost. The site, if any, is the call that first learnt of it.
  gpu_error,
};

constexpr std::string_view name_of(IncidentKind value) {
  switch (value) {
    case IncidentKind::fork: return "fork";
    case IncidentKind::exit: return "exit";
    case IncidentKind::main_thread_exit: return "main-thread-exit";
    case IncidentKind::fatal_signal: return "fatal-signal";
    case IncidentKind::cuda_after_fork: return "cuda-after-fork";
    case IncidentKind::call_in_callback: return "call-in-callback";
    case IncidentKind::spoiled_capture: return "spoiled-capture";
    case IncidentKind::failed_launch: return "failed-launch";
    case IncidentKind::unrecorded_event: return "unrecorded-event";
    case IncidentKind::legacy_stream: return "legacy-stream";
    case IncidentKind::gpu_error: return "gpu-error";
  }
  return {};
}

/// Something that happened once or more at one site, and may explain what goes wrong later. All but `count`
/// describe the first time.
struct Incident {
  IncidentKind kind = IncidentKind::fork;
  Id site = no_id;
  Id other_site = no_id;
  Id other_thread = no_id;
  /// The name of the driver's error.
  Text error = 0;
  std::int32_t number = 0;
  // The library fills in the rest.
  Id thread = no_id;
  /// The site's next incident, plus one.
  Id next = 0;
  /// 0 while it is being written.
  Stamp time = 0;
  std::uint64_t count = 0;
};

struct Trace {  // NOLINT(clang-analyzer-optin.performance.Padding): threads have a cache line each.
  Text program;
  Text executable;
  Text folder;
  /// The version of an interpreter whose frames cannot be read, or 0.
  Text unread_python;
  bool hides_python_locks;
  /// What was lost, or why the process is not followed in full. It is kept apart, since `text` may be full.
  std::array<char, 256> problem;
  bool has_problem;
  /// The library was preloaded, and so sees the waits on the host.
  bool follows_waits;
  /// The library's own handler takes stack_signal.
  bool answers_stack_signal;
  /// The process is a copy of its parent, and has not become another program.
  bool is_forked;
  /// An ancestor had started CUDA before that fork.
  bool has_inherited_cuda;
  /// CUPTI has reached for the driver, so it may have a subscriber.
  bool uses_cupti;
  /// When its exit handlers had run as far as CUDA's, or 0.
  Stamp exited;
  /// What it passed to exit(), once there is an incident of that kind.
  std::int32_t exit_status;

  Table<ThreadRecord, most_threads> threads;
  std::array<PythonHold, 16384> python_holds;
  Table<Incident, 4096> incidents;
  Table<Site, 131072> sites;
  Table<Frame, 2U << 20U> frames;
  Table<PythonFrame, 1U << 20U> python_frames;
  Table<ModuleRecord, 4096> modules;
  /// Strings, each ended by a zero.
  Table<char, 8U << 20U> text;
  Table<Dependency, most_dependencies> dependencies;
  /// Some dependencies found no room.
  bool lacks_dependencies;
  EventRing events;

  [[nodiscard]] static std::size_t python_hold_of(std::uint64_t object) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return (object * golden_ratio >> 32U) % std::tuple_size_v<decltype(python_holds)>;
  }
};

}  // namespace streamjam::watched
