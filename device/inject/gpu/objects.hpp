#pragma once

#include <map>
#include <mutex>
#include <string>
#include <unordered_map>

#include "device/inject/core/trace_writer.hpp"
#include "device/inject/gpu/real_driver.hpp"

// What the library remembers of the program's events, kernels and memory. Any thread may call these.
namespace streamjam::inject {

class Events {
 public:
  struct Event {
    std::uint64_t number = 0;
    /// Its latest record, or 0. The stream is no_id where that is not followed.
    Stamp recorded = 0;
    Id stream = no_id;
    /// The capture that it was recorded in, or 0.
    std::uint64_t capture = 0;
    /// Something unseen may record it: a graph, or another process.
    bool has_other_recorders = true;
  };

  void add(CUevent handle, bool is_shared);
  void remove(CUevent handle);
  Event find(CUevent handle);
  void record(CUevent handle, Id stream, Stamp returned, std::uint64_t capture);
  void share(CUevent handle);

 private:
  std::mutex mutex_;
  std::unordered_map<CUevent, Event> events_;
  std::uint64_t next_number_ = 1;
};

/// A kernel is known by its name in its domain, since a handle is reused after its module is unloaded.
class Kernels {
 public:
  // These two return no_id if there is no room.
  Id find(const std::string& name, Id domain);
  Id find_by_handle(const void* handle, Id domain);

  /// A handle is a CUfunction or a CUkernel. A launch takes either.
  void add_handle(const void* handle, const std::string& name);
  /// Empty if it is not known.
  std::string name_of(const void* handle);
  void note_loaded(const void* handle);
  bool is_loaded(const void* handle);

  /// Its context has ended, so each kernel will be loaded anew.
  void unload_all(Id domain);
  /// Call it when code has been unloaded.
  void doubt_handles() { ++epoch_; }
  /// Changes whenever a handle may have come to mean another kernel. It is never 0.
  [[nodiscard]] std::uint64_t epoch() const { return epoch_.load(std::memory_order_acquire); }

 private:
  struct Handle {
    std::string name;
    /// When the name was last known to be right.
    std::uint64_t epoch = 0;
    bool is_loaded = false;
  };

  std::mutex mutex_;
  std::map<std::pair<Id, std::string>, Id> kernels_;
  std::unordered_map<const void*, Handle> handles_;
  std::atomic<std::uint64_t> epoch_ = 1;
};

enum class Memory : std::uint8_t { pageable, pinned, device };

class Allocations {
 public:
  /// `domain` is that of the context that it belongs to.
  void add(std::uintptr_t start, std::size_t bytes, Memory memory, Id domain);
  /// Returns that domain, or no_id if the memory is not known.
  Id remove(std::uintptr_t start);
  /// Memory that CUDA did not hand out is pageable.
  Memory find(std::uintptr_t address);

 private:
  struct Allocation {
    std::uintptr_t end;
    Memory memory;
    Id domain;
  };

  std::mutex mutex_;
  std::map<std::uintptr_t, Allocation> by_start_;
};

}  // namespace streamjam::inject
