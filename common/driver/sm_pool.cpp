#include "common/driver/sm_pool.hpp"

#include <algorithm>
#include <span>

namespace streamjam {
namespace {

std::uint64_t warp_threads(const Shape& shape) {
  constexpr std::uint64_t warp = 32;
  return (shape.block + warp - 1) / warp * warp;
}

}  // namespace

std::uint64_t SmPool::blocks_per_sm(const DeviceLimits& device, const Shape& shape) {
  const auto shared = std::max<std::uint64_t>(shape.shared + device.reserved_shared_per_block, 1);
  return std::min(
      {device.blocks_per_sm, device.threads_per_sm / warp_threads(shape), device.shared_per_sm / shared});
}

SmPool::Demand SmPool::demand_of(const Shape& shape) const {
  const DeviceLimits& device = profile_->device;
  const auto rounded_up = [&](std::uint64_t bytes) {
    const auto step = std::ranges::lower_bound(profile_->carve_outs, bytes);
    return step == profile_->carve_outs.end() ? device.shared_per_sm : std::min(*step, device.shared_per_sm);
  };
  const auto shared = shape.shared + device.reserved_shared_per_block;
  const auto at_full_occupancy = blocks_per_sm(device, shape) * shared;
  const auto with_headroom = shape.shared > 0 ? 0
                                              : std::min(at_full_occupancy * profile_->carve_out_headroom,
                                                         profile_->carve_out_headroom_limit);
  return {.threads = warp_threads(shape),
          .shared = shared,
          .least_carve_out = rounded_up(at_full_occupancy),
          .chosen_carve_out = rounded_up(std::max(at_full_occupancy, with_headroom))};
}

bool SmPool::fits(const Sm& sm, const Demand& demand) const {
  if (sm.blocks == 0) return true;
  return sm.blocks < profile_->device.blocks_per_sm &&
         sm.threads + demand.threads <= profile_->device.threads_per_sm &&
         sm.carve_out >= demand.least_carve_out && sm.shared + demand.shared <= sm.carve_out;
}

bool SmPool::has_room(const Shape& shape, SmRange range) const {
  if (sms_.size() < range.first + range.count) return true;
  const Demand demand = demand_of(shape);
  return std::ranges::any_of(std::span(sms_).subspan(range.first, range.count),
                             [&](const Sm& sm) { return fits(sm, demand); });
}

SmPool::Placement SmPool::place(const Shape& shape, std::uint64_t blocks, SmRange range) {
  const Demand demand = demand_of(shape);
  Placement placement;
  for (std::uint64_t level = 0; level < profile_->device.blocks_per_sm; ++level) {
    for (Index index = range.first; index < range.first + range.count; ++index) {
      if (placement.size() == blocks) return placement;
      if (index >= sms_.size()) sms_.resize(index + 1);
      Sm& sm = sms_[index];
      if (sm.blocks != level || !fits(sm, demand)) continue;
      if (sm.blocks++ == 0) sm.carve_out = demand.chosen_carve_out;
      sm.threads += demand.threads;
      sm.shared += demand.shared;
      placement.push_back(static_cast<std::uint16_t>(index));
    }
  }
  return placement;
}

void SmPool::release(const Shape& shape, const Placement& placement) {
  const Demand demand = demand_of(shape);
  for (const auto index : placement) {
    Sm& sm = sms_[index];
    --sm.blocks;
    sm.threads -= demand.threads;
    sm.shared -= demand.shared;
  }
}

}  // namespace streamjam
