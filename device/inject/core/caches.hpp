#pragma once

#include "common/watch/trace.hpp"

namespace streamjam::inject {

/// Finds a record of the trace by a hash of its content. It holds `Size` at most, and is all zeros when
/// empty.
template <std::size_t Size>
class Lookup {
 public:
  /// Looks only where the record most likely is, and otherwise returns no_id.
  [[gnu::always_inline]] [[nodiscard]] watched::Id find_at_once(std::uint64_t hash) const {
    const Slot& slot = slots_[(hash / 2) % slots_.size()];
    return load(slot.hash) == (hash | 1U) ? load(slot.id) - 1 : watched::no_id;
  }

  /// `add` makes the record, or returns no_id. Two threads may both add one, which does no harm.
  template <typename Add>
  watched::Id find_or_add(std::uint64_t hash, Add add) {
    constexpr std::size_t most_probes = 64;
    hash |= 1U;
    for (std::size_t probe = 0; probe < most_probes; ++probe) {
      Slot& slot = slots_[((hash / 2) + probe) % slots_.size()];
      std::uint64_t seen = load(slot.hash);
      if (seen == hash && load(slot.id) != 0) return slot.id - 1;
      if (seen != 0 && seen != hash) continue;
      const watched::Id added = add();
      if (added != watched::no_id && std::atomic_ref(slot.hash).compare_exchange_strong(seen, hash))
        store(slot.id, added + 1);
      return added;
    }
    return add();
  }

 private:
  struct Slot {
    std::uint64_t hash;
    /// Plus one, once it is written.
    watched::Id id;
  };

  std::array<Slot, 2 * Size> slots_;
};

/// What the library remembers about the trace, in order to write it quickly. The watcher never sees it.
struct Caches {
  Lookup<65536> texts;
  Lookup<std::tuple_size_v<decltype(watched::Trace::sites.records)>> sites;
  /// The stacks that have been unwound. A bucket holds the place of its first in `stacks`, plus one.
  std::array<watched::Id, 65536> buckets;
  watched::Table<std::uint64_t, 2U << 20U> stacks;
  Lookup<watched::most_dependencies> dependencies;
  /// How many dependencies each place in the code has added, by a hash of the place.
  std::array<std::uint16_t, 65536> dependencies_by_place;
  /// Stands in for Site::incident where there is no site.
  watched::Id incident_with_no_site;
  std::uint32_t live_threads;
  /// Those that are no helpers.
  std::uint32_t program_threads;
  std::uint32_t next_reused_thread;
};

/// It is set before attached_trace is, and replaced together with it.
inline constinit Caches* caches;

}  // namespace streamjam::inject
