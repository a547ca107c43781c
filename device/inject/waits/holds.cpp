#include "device/inject/waits/holds.hpp"

#include <span>

namespace streamjam::inject {
namespace {

std::span<Hold> holds_of(ThreadRecord& record) {
  return std::span(record.holds).first(std::min<std::size_t>(load(record.held), record.holds.size()));
}

/// Some programs lock a mutex in one thread and unlock it in another.
void drop_other_threads_hold(std::uint64_t object) {
  for (ThreadRecord& other : std::span(trace().threads.records).first(trace().threads.size())) {
    for (Hold& hold : holds_of(other)) {
      std::uint64_t expected = object;
      if (load(hold.object) == object && std::atomic_ref(hold.object).compare_exchange_strong(expected, 0))
        return;
    }
  }
}

}  // namespace

Hold* find_gap_in_holds(ThreadRecord& record) {
  Hold* const gap = std::ranges::find(record.holds, 0U, &Hold::object);
  if (gap != record.holds.end()) return gap;
  ++record.unlisted;
  return nullptr;
}

Hold drop_older_hold(ThreadRecord& record, std::uint64_t object) {
  const auto holds = holds_of(record);
  const auto found = std::ranges::find_if(holds.rbegin(), holds.rend(),
                                          [&](const Hold& hold) { return hold.object == object; });
  Hold dropped{};
  if (found != holds.rend()) {
    dropped = *found;
    store(found->object, 0);
  } else if (record.unlisted > 0) {
    --record.unlisted;
  } else {
    drop_other_threads_hold(object);
  }
  auto held = static_cast<std::uint32_t>(holds.size());
  while (held > 0 && holds[held - 1].object == 0) --held;
  store(record.held, held);
  return dropped;
}

}  // namespace streamjam::inject
