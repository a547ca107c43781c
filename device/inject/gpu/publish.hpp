#pragma once

#include "common/watch/gpu_trace.hpp"

namespace streamjam::inject {

/// Writes an entry so that a reader can tell if it is torn.
///
/// It copies field by field. The fields have only just been written, and a load that spans two of them would
/// wait until every earlier store had reached memory.
[[gnu::always_inline]] inline void publish(watched::Entry& slot, const watched::Entry& entry) {
  // This stops compiling if Entry gains a field.
  const auto& [entered, returned, record, object, shape, site, kernel, thread, stream, domain, call, is_work,
               kind, direction, is_pageable, is_poll] = entry;
  const auto copy = []<typename Field>(Field& to, const Field& from) {
    to = static_cast<const volatile Field&>(from);
  };
  store(slot.entered, 0);
  std::atomic_thread_fence(std::memory_order_release);
  copy(slot.returned, returned);
  copy(slot.record, record);
  copy(slot.object, object);
  copy(slot.shape.grid, shape.grid);
  copy(slot.shape.block, shape.block);
  copy(slot.shape.shared, shape.shared);
  copy(slot.site, site);
  copy(slot.kernel, kernel);
  copy(slot.thread, thread);
  copy(slot.stream, stream);
  copy(slot.domain, domain);
  copy(slot.call, call);
  copy(slot.is_work, is_work);
  copy(slot.kind, kind);
  copy(slot.direction, direction);
  copy(slot.is_pageable, is_pageable);
  copy(slot.is_poll, is_poll);
  store(slot.entered, entered);
}

}  // namespace streamjam::inject
