#pragma once

#include "common/finding/finding.hpp"
#include "host/analysis/diagnose/chains.hpp"
#include "host/analysis/program/context_snapshot.hpp"

// Which kernels a finding names, and what it may claim of them.
namespace streamjam::watched {

/// The stall of a chain, which must not be empty. If it ends at a kernel that was not seen, the finding names
/// all that could be in that kernel's place.
Finding describe_chain(const ContextSnapshot& context, Chains chains, const Chains::Chain& chain);

/// Adds the kernels that were seen, and that the finding does not name yet. If none could be seen, it takes
/// the guesses out of the pending work.
void add_other_kernels(Finding& finding, const Observation& observation);

/// One for each kernel and line among these launches, in their order.
std::vector<NamedKernel> name_launches(const std::vector<const Entry*>& launches,
                                       const Observation& observation);

/// As in "kernel nms" or "one of these 12 kernels". There must be at least one.
std::string candidates_in_words(const std::vector<NamedKernel>& candidates);

}  // namespace streamjam::watched
