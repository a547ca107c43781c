#pragma once

#include <cstdint>
#include <string>

#include "common/text/enum_names.hpp"
#include "host/watch/observation.hpp"

namespace streamjam {

enum class WarningKind : std::uint8_t {
  implicit_sync,
  lazy_loading,
  blocking_copy,
  legacy_stream,
  launch_queue_full,
  unrecorded_event,
  failed_launch,
  pending_at_exit,
};
template <>
inline constexpr auto enum_names<WarningKind> =
    spellings("implicit-sync", "lazy-loading", "blocking-copy", "legacy-stream", "launch-queue-full",
              "unrecorded-event", "failed-launch", "pending-at-exit");

/// Something that one call site of a watched program did, and that could become a hang or a wrong result.
struct Warning {
  WarningKind kind = WarningKind::implicit_sync;
  watched::Location location;
  /// What was waited for, an error's name, or what was pending. It may be empty.
  std::string detail;
  /// How often. Waits are sampled, so for them it is the calls that were seen waiting.
  std::uint64_t count = 0;
  /// The time that threads were seen to wait because of it, added up.
  Duration lost{};
};

}  // namespace streamjam
