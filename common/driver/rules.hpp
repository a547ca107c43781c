#pragma once

#include <optional>

#include "common/driver/environment.hpp"
#include "common/driver/profile.hpp"

namespace streamjam {

/// Kernels and small copies share the compute queues. Other copies have queues for each direction.
enum class QueueKind : std::uint8_t { compute, to_device, to_host };
inline constexpr std::size_t queue_kinds = 3;

/// The driver memory that a pageable copy to the device occupies until it has run.
struct Staging {
  std::uint64_t inline_bytes = 0;
  std::uint64_t buffers = 0;
};

/// What one call needs of the driver's locks, and keeps while it is blocked.
struct Claim {
  Lock needs = Lock::none;
  Lock holds = Lock::none;
  /// The stream whose own lock it needs too, or no_index.
  Index stream = no_index;

  [[nodiscard]] bool is_stopped_by(Lock held) const { return needs != Lock::none && held >= needs; }
  [[nodiscard]] bool is_stopped_by(const Claim& holder) const {
    return is_stopped_by(holder.holds) ||
           (holder.holds != Lock::none && stream != no_index && stream == holder.stream);
  }
};

/// What waits for what, under one profile and environment. The model acts on these rules, and the
/// diagnosis reads a hang by them.
class Rules {
 public:
  Rules(Profile profile, const Environment& environment);

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const CallRule& of(Call call) const { return profile_.calls.at(static_cast<Index>(call)); }

  /// Whether work in one of two different streams follows the other's earlier work.
  static bool legacy_orders(StreamKind one, StreamKind other);
  /// Whether a sync of one stream also waits for another's work.
  static bool sync_covers(StreamKind synced, StreamKind other) {
    return synced == StreamKind::legacy && legacy_orders(synced, other);
  }
  /// `stream` and its `kind` count only for a call that queues work.
  [[nodiscard]] Claim claim_of(Call call, Index stream, StreamKind kind) const;
  /// Whether CUDA_LAUNCH_BLOCKING makes this call wait for the GPU after it has queued its work.
  [[nodiscard]] bool blocks_after_launch(Call call) const;
  /// What such a call keeps locked meanwhile.
  [[nodiscard]] Claim claim_after_launch(Call call, Index stream, StreamKind kind) const {
    return call == Call::graph_launch ? Claim() : claim_of(Call::blocking_launch, stream, kind);
  }
  /// Whether such a launch in that stream waits for all work. In a green context it waits for its own.
  [[nodiscard]] bool blocks_for_all_work(const StreamTraits& stream) const {
    return stream.sms.count == profile_.device.sms;
  }
  /// Whether a copy's call returns only when the copy has run.
  [[nodiscard]] bool call_waits_for(const Transfer& copy) const;
  /// Whether such a call waits only for its stream's earlier work, and returns once the copy is staged.
  [[nodiscard]] bool only_syncs_first(const Transfer& copy, StreamKind stream) const {
    return copy.pageable && copy.direction == Direction::to_device &&
           copy.bytes <= profile_.inline_pageable_copy && stream != StreamKind::legacy;
  }
  [[nodiscard]] Staging staging_of(const WorkTraits& work) const;

  /// The kind of hardware queue in which work waits its turn. Events need none.
  [[nodiscard]] std::optional<QueueKind> queue_of(const WorkTraits& work) const;
  [[nodiscard]] std::uint64_t queue_count(QueueKind kind) const;
  /// How many launches a hardware queue takes. Callbacks have their own limit.
  [[nodiscard]] std::uint64_t queue_depth() const { return queue_depth_; }
  [[nodiscard]] bool loads_eagerly() const { return loads_eagerly_; }

 private:
  Profile profile_;
  std::uint64_t connections_;
  std::uint64_t copy_connections_;
  std::uint64_t queue_depth_;
  bool launch_blocking_;
  bool loads_eagerly_;
};

}  // namespace streamjam
