#pragma once

#include <pthread.h>
#include <semaphore.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

// What a thread can learn of the CPython that runs in its own process. Unless a comment says otherwise, these
// functions need no GIL, neither allocate nor lock, and keep errno. A signal's handler needs `CarefulReads`.
namespace streamjam::inject::python {

/// Call it at the start, and again when the program may have loaded an interpreter. It takes the loader's
/// lock, and clears the error of dlerror. An interpreter that it finds is never unloaded.
void look_for_interpreter();
/// The version of an interpreter whose frames cannot be read, such as "3.9" or the free-threaded "3.14t".
/// Otherwise it is empty.
std::string_view unsupported_version();
/// From 3.13.1 on, a threading.Lock that is free is taken with no call of the C library.
bool hides_free_locks();
bool is_interpreter_code(const void* address);

/// A signal can interrupt the interpreter while its frames are half made. While one of these lives, this
/// thread reads its frames through the kernel, which cannot fault but takes a system call for each field.
class CarefulReads {
 public:
  CarefulReads();
  ~CarefulReads();
  CarefulReads(const CarefulReads&) = delete;
  CarefulReads& operator=(const CarefulReads&) = delete;

 private:
  bool was_careful_;
};

inline constexpr std::size_t frames_in_key = 48;

/// Tells this thread's innermost frames from any others, and is fast. 0 if the thread has no Python frames.
/// Once the interpreter has begun to finalize, only the thread that finalizes it has frames.
std::uint64_t stack_key();

struct Frame {
  /// UTF-8. They are valid only during the visit.
  std::string_view file;
  std::string_view function;
  int line = 0;
  /// Native code called this frame, so the interpreter's loop was entered anew for it.
  bool is_entry = false;
};

/// Visits at most `most` of this thread's frames, innermost first.
void visit_frames(std::size_t most, void (*visit)(const Frame& frame, void* context), void* context);

struct Gil {
  /// 0 if it is free, or its holder is not known.
  pthread_t holder = 0;
  /// Changes whenever another thread takes it.
  std::uint64_t switches = 0;
};

/// The GIL, if a timed wait on `condition` from `caller` is a wait for it. This thread must hold `mutex`.
std::optional<Gil> gil_behind(const pthread_cond_t* condition, const pthread_mutex_t* mutex,
                              const void* caller);

/// Where the parts of a GIL lie.
struct GilParts {
  std::uintptr_t start = 0;
  std::uintptr_t size = 0;
  /// The interpreter holds this for a moment, each time that it takes or drops the GIL.
  const void* mutex = nullptr;
  const int* is_locked = nullptr;
};

/// The GIL that `mutex` belongs to, if `caller` has just taken the mutex of one.
std::optional<GilParts> gil_around(const pthread_mutex_t* mutex, const void* caller);

/// Calls `action` with the GIL released, if this thread holds it. Call it only where the interpreter might
/// release it too. If another thread begins to finalize meanwhile, this one never returns.
void without_gil(void (*action)(void* context), void* context);

/// Newer interpreters park a thread on a semaphore of its own, whatever it waits for.
struct Parking {
  /// The lock or the event.
  const void* object = nullptr;
  /// The one thread that could end the wait, or 0 if that is not known. An RLock can pass to another owner
  /// while this thread stays parked, so ask again before relying on an old answer.
  pthread_t ender = 0;
};

/// What this thread is parked for, if the interpreter's wait on `semaphore` is a parking. Call it
/// from the hook of that wait.
std::optional<Parking> parking_behind(const sem_t* semaphore);

/// For a call of pthread_create from `caller`: the name of the Python thread that it starts, kept in `room`,
/// or else nothing. It may allocate.
std::string_view name_of_new_thread(const void* caller, std::span<char> room);

}  // namespace streamjam::inject::python
