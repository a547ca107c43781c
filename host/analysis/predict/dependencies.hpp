#pragma once

#include <map>
#include <set>
#include <span>
#include <vector>

#include "common/watch/dependency.hpp"

namespace streamjam::watched {

/// All that prediction reads of a process.
struct Dependencies {
  /// As read_dependencies gives them.
  std::vector<Dependency> all;
  /// By stream.
  std::vector<StreamKind> streams;
  /// The addresses of the locks that are global variables, which any thread can reach from the start.
  std::set<std::uint64_t> globals;
  /// The dependencies that took a lock which their thread holds until it ends. Older Pythons join with one.
  std::set<Id> life_locks;
};

/// A lock, apart from others that have had its address.
using LockName = std::pair<std::uint64_t, std::uint32_t>;

inline LockName lock_of(const Dependency& dependency) {
  return {dependency.object, dependency.serial};
}

inline std::span<const Dependency::Held> held_by(const Dependency& dependency) {
  return {dependency.held.begin(), std::ranges::find(dependency.held, no_id, &Dependency::Held::taken)};
}

inline bool is_in_callback(const Dependency& dependency) {
  return dependency.queued != 0;
}

}  // namespace streamjam::watched
