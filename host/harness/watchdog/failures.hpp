#pragma once

#include <optional>

#include "common/finding/finding.hpp"
#include "common/journal/journal.hpp"

namespace streamjam {

/// The name of the error for a kernel that uses stream-ordered memory outside its lifetime. Only a search can
/// see this: in a run, such a kernel just uses whatever is at that address.
inline constexpr std::string_view unordered_lifetime = "unordered-lifetime";

/// The `error` finding for what a kernel or a worker has reported to the journal, if one has.
std::optional<Finding> find_failure(const Journal& journal);

/// The `error` finding for a run that stands still because the journal, not CUDA, holds a thread back.
std::optional<Finding> find_full_journal(const Journal& journal);

/// An `error` finding, with the cause and the fixes that go with the failure's name.
Finding failure_finding(Failure failure);

}  // namespace streamjam
