#pragma once

#include <string>

#include "common/finding/finding.hpp"

namespace streamjam {

/// A watched program's threads, with their waits and stacks. Threads that are alike share an entry. Unless it
/// `lists_all`, it lists those that are part of the hang, and only counts the rest.
std::string threads_in_words(const Finding& finding, bool lists_all);

}  // namespace streamjam
