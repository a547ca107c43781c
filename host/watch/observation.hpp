#pragma once

#include <map>
#include <string>
#include <vector>

#include "common/watch/trace.hpp"
#include "host/symbols/location.hpp"

namespace streamjam::watched {

/// A copy of what matters in a journal at one moment. Every Id in it is no_id or in range.
struct Observation {
  struct Thread {
    /// 0 once it has ended.
    std::int32_t id = 0;
    std::string name;
    /// Oldest first. Only an observation in full has more than the last.
    std::vector<Entry> calls;
    MutexWait mutex;
    Stamp callback = 0;

    /// The call that it is in, or keeps making in vain, or nullptr.
    [[nodiscard]] const Entry* open_call(Stamp at) const;
    /// When its present call or its wait for a mutex began, or `never`.
    [[nodiscard]] Stamp waiting_since(Stamp at) const;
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

  Stamp now = 0;
  /// CUDA's answers from before this are out of date.
  Stamp asked = 0;
  std::vector<Thread> threads;
  std::vector<Stream> streams;
  std::map<Id, Kernel> kernels;
  /// By site. Only an observation in full has them.
  std::map<Id, Location> locations;

  [[nodiscard]] const Location& location_of(Id site) const;
  /// A kernel's name, a copy's direction, an event's number.
  [[nodiscard]] std::string name_of_work(const Entry& work) const;
  /// The domains that have work or a waiting thread.
  [[nodiscard]] std::vector<Id> active_domains() const;
};

}  // namespace streamjam::watched
