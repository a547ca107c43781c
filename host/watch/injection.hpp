#pragma once

#include <map>
#include <string>

#include "host/process/descriptor.hpp"

namespace streamjam::watched {

struct InjectionOptions {
  /// If set, this CUPTI library reports the driver's calls.
  std::string cupti;
  /// If false, the library is not preloaded, and only the driver loads it.
  bool follows_mutexes = true;
};

/// How a program is made to load the library, or why it cannot be. Keep it until the command has ended.
struct Injection {
  std::map<std::string, std::string> variables;
  std::string problem;
  /// Why waits on the host will not be seen, though they were asked for.
  std::string caveat;
  /// Why the command's own process will not load the preloaded library. It completes "cannot watch NAME:
  /// ...".
  std::string unfollowed;
  /// The library's folder, if LD_PRELOAD names it through this descriptor.
  Descriptor folder{-1};
};

/// `link` is the listener's name, and `program` is the first word of the command.
Injection plan_injection(const InjectionOptions& options, const std::string& link,
                         const std::string& program);

}  // namespace streamjam::watched
