#pragma once

#include <functional>
#include <set>

#include "host/analysis/record/script.hpp"
#include "host/trace/observation.hpp"

namespace streamjam::watched {

/// Looks up what the observation lacks. That is slow, so it is done only for the steps that are kept.
struct NameLookup {
  std::function<Location(Id site)> site = [](Id) { return Location(); };
  /// Empty if no variable is at the address.
  std::function<std::string(std::uint64_t address)> variable = [](std::uint64_t) { return ""; };
  std::function<std::string(Id kernel)> kernel = [](Id) { return ""; };
};

/// What a program calls its things, in words that YAML and a scenario give no other meaning to.
class ProgramNames {
 public:
  /// The arguments must outlive this.
  ProgramNames(const Observation& observation, const NameLookup& lookup)
      : observation_(observation), lookup_(lookup) {}

  /// Such as "pool.cpp:88", or empty. It is fit only for a comment.
  const std::string& place_of(Id site);
  /// The variable's name, or else one like "mutex_at_pool_88", from the site.
  std::string object_at(std::uint64_t address, WaitKind kind, Id site);
  std::string kernel_of(const Entry& launch);
  /// The thread's name, or else one like "thread_at_pool_20", from where it was made.
  std::string thread_of(const Script::Actor& actor);

 private:
  struct Place {
    std::string in_comment;
    std::string in_name;
  };

  const Place& look_up(Id site);

  const Observation& observation_;
  const NameLookup& lookup_;
  std::map<Id, Place> places_;
  std::map<std::uint64_t, std::string> variables_;
};

/// Keeps the names of one kind apart.
class UniqueNames {
 public:
  /// `wanted`, with a number if that is taken.
  std::string add(const std::string& wanted);

 private:
  std::set<std::string> taken_;
  std::map<std::string, Index> last_numbers_;
};

}  // namespace streamjam::watched
