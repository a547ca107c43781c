#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/finding/kernel.hpp"
#include "common/watch/gpu_trace.hpp"
#include "host/symbols/location.hpp"

namespace streamjam::watched {

/// A copy of what matters in a trace at one moment. Every Id of a thread or a stream is no_id or in range.
/// Some parts are only in an observation that is *in full*, since they are slow to get.
struct Observation {
  struct Wait : WaitRecord {
    /// For the GIL and Python's locks: the thread that holds it, if that is known.
    Id holder = no_id;
    /// What it waits on is in memory that another live process can reach.
    bool is_shared = false;
  };

  struct HeldLock {
    std::uint64_t object = 0;
    bool is_shared = false;
    /// Where it was taken. Only in full, and only if a thread waits for it.
    Id site = no_id;
  };

  struct Thread {
    /// 0 once it has ended.
    std::int32_t id = 0;
    std::uint64_t handle = 0;
    std::string name;
    bool is_helper = false;
    /// Oldest first. Only an observation in full has more than the last.
    std::vector<Entry> calls;
    Wait wait;
    std::vector<HeldLock> holds;
    Stamp callback = 0;
    Id made_at = no_id;
    /// Its stack, if it is in no wait and has just been asked for it.
    Id seen_at = no_id;

    /// It is alive, and runs the program's code or one of its callbacks.
    [[nodiscard]] bool serves_program() const { return id != 0 && (!is_helper || callback != 0); }
    /// The call that it is in, or keeps making in vain, or nullptr.
    [[nodiscard]] const Entry* open_call(Stamp at) const;
    /// Whether it is in a wait on the host. A sleep between two polls of the GPU is part of that call.
    [[nodiscard]] bool is_waiting(Stamp at) const;
    /// When its present wait or call began, or `never`.
    [[nodiscard]] Stamp waiting_since(Stamp at) const;
    /// Its present stack, or no_id.
    [[nodiscard]] Id site(Stamp at) const;
  };

  struct Happening : Incident {
    std::string error_name;
  };

  struct Stream {
    StreamFacts facts;
    /// What is not known to have finished, in the order that the calls returned.
    std::vector<Entry> work;
  };

  struct Kernel {
    std::string name;
    /// Some launch of it is known to have finished.
    bool has_ended_before = false;
  };

  struct Running {
    RunningKernel kernel;
    /// The `entered` of the likeliest launch, or 0 if none fits.
    Stamp launch = 0;
    /// All launches that fit share their stack and stream.
    bool is_line_certain = false;
    /// It is also known which of them it is.
    bool is_place_certain = false;
  };

  Stamp now = 0;
  /// CUDA's answers from before this are out of date.
  Stamp asked = 0;
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  std::map<Id, Kernel> kernels;
  /// False if the library was not preloaded, so that a thread in no CUDA call may be doing anything.
  bool has_waits = true;
  /// The process is a copy of its parent, and has not become another program.
  bool is_forked = false;
  /// How many kernels it has launched outside graphs.
  std::uint64_t launches = 0;
  /// All the kernels that are running, if a look at the GPU has shown them.
  std::optional<std::vector<Running>> running;

  // The rest is only in an observation in full.
  std::vector<Happening> incidents;
  /// By site.
  std::map<Id, Location> locations;
  /// The names of the variables that threads wait on, by address, where they have one.
  std::map<std::uint64_t, std::string> variables;
  /// By the `object` of a host function's entry.
  std::map<std::uint64_t, StackFrame> host_functions;

  /// The first incident of the kind, or nullptr.
  [[nodiscard]] const Happening* incident(IncidentKind kind) const;

  [[nodiscard]] const Location& location_of(Id site) const;
  /// A kernel's name, a copy's direction, an event's number.
  [[nodiscard]] std::string name_of_work(const Entry& work) const;
  /// Such as "#2" or "legacy".
  [[nodiscard]] std::string name_of_stream(Id stream) const;
  /// The kernel of this launch that was seen running, or nullptr.
  [[nodiscard]] const Running* running_of(const Entry& launch) const;
  /// The domains that have work or a waiting thread.
  [[nodiscard]] std::vector<Id> active_domains() const;
};

}  // namespace streamjam::watched
