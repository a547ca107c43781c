#pragma once

#include <map>
#include <string>

namespace streamjam::watched {

struct InjectionOptions {
  /// If empty, the program's own CUPTI, or else the toolkit's.
  std::string cupti;
  bool follows_mutexes = true;
};

/// How a program is made to load the library, or why it cannot be.
struct Injection {
  std::map<std::string, std::string> variables;
  std::string problem;
  /// Why waits for mutexes will not be seen, though they were asked for.
  std::string caveat;
};

/// `link` is the listener's name.
Injection plan_injection(const InjectionOptions& options, const std::string& link);

}  // namespace streamjam::watched
