// Recognizing a thread that 3.13 or 3.14 has parked. No header declares these structures, so each is believed
// only if its links lead back to it.

#include <array>
#include <cstddef>

#include "device/inject/python/interpreter.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject::python {
namespace {

/// llist_node, a member of a ring.
struct Links {
  Address next;
  Address previous;
};

/// wait_entry of Python/parking_lot.c, which lies on the parked thread's stack.
struct WaitEntry {
  /// A wait for a PyMutex has this, and a wait for a PyEvent does not.
  Address argument;
  Address object;
  sem_t semaphore;
  Links links;
};

/// ThreadHandle of Modules/_threadmodule.c.
struct ThreadHandle {
  Links links;
  Links links_for_shutdown;
  pthread_t thread;
  pthread_t os_handle;
  int has_os_handle;
  int state;
  std::uint8_t mutex;
  std::uint8_t exit_event;
};

/// _PyRecursiveMutex, which is all that an RLock has in 3.14.
struct RecursiveMutex {
  std::uint8_t mutex;
  pthread_t owner;
};

bool is_in_ring(Address member) {
  // Other threads may be changing its neighbours.
  for (int tries = 0; tries < 3; ++tries) {
    const auto links = doubtful_memory.read<Links>(member);
    if (doubtful_memory.read<Links>(links.next).previous == member ||
        doubtful_memory.read<Links>(links.previous).next == member)
      return true;
  }
  return false;
}

pthread_t thread_that_sets(Address event) {
  constexpr int running = 3;
  const Address candidate = event - offsetof(ThreadHandle, exit_event);
  if (candidate % alignof(ThreadHandle) != 0 || !is_in_ring(candidate)) return 0;
  const auto handle = doubtful_memory.read<ThreadHandle>(candidate);
  return handle.state == running ? handle.thread : 0;
}

bool is_rlock(Address object) {
  using Name = std::array<char, sizeof "_thread.RLock">;
  Address type = doubtful_memory.read(object + offset::object_type);
  for (int bases = 0; type != 0 && bases < 8; ++bases) {
    if (doubtful_memory.read<Name>(doubtful_memory.read(type + offset::type_name)) == Name{"_thread.RLock"})
      return true;
    type = doubtful_memory.read(type + offset::type_base);
  }
  return false;
}

/// A threading.Lock is one byte, which does not say who holds it.
pthread_t owner_of(Address mutex) {
  return is_rlock(mutex - offset::object_fields) ? doubtful_memory.read<RecursiveMutex>(mutex).owner : 0;
}

}  // namespace

std::optional<Parking> parking_behind(const sem_t* semaphore) {
  // Only the hook's frames and the interpreter's wait lie between. The semaphores of locks are on the heap.
  constexpr Address farthest_up_the_stack = 16384;
  const Address candidate = address_of(semaphore) - offsetof(WaitEntry, semaphore);
  if (candidate - address_of(__builtin_frame_address(0)) > farthest_up_the_stack) return {};
  const Interpreter* python = supported_interpreter.load(std::memory_order_acquire);
  if (python == nullptr || python->layout.minor < 13 || !is_in_ring(candidate + offsetof(WaitEntry, links)))
    return {};
  const auto entry = doubtful_memory.read<WaitEntry>(candidate);
  if (entry.argument == 0) return Parking{pointer_to(entry.object), thread_that_sets(entry.object)};
  return Parking{pointer_to(entry.object), python->layout.minor >= 14 ? owner_of(entry.object) : 0};
}

}  // namespace streamjam::inject::python
