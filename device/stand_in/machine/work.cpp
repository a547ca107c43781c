#include "device/stand_in/machine/work.hpp"

#include <atomic>
#include <cstring>

namespace streamjam::stand_in {
namespace {

/// Calls `use` with an atomic view of the word.
template <typename Use>
auto with_atomic(const Word& word, Use use) {
  switch (word.bytes) {
    case 1: return use(std::atomic_ref(*static_cast<std::uint8_t*>(word.address)));
    case 2: return use(std::atomic_ref(*static_cast<std::uint16_t*>(word.address)));
    case 4: return use(std::atomic_ref(*static_cast<std::uint32_t*>(word.address)));
    default: return use(std::atomic_ref(*static_cast<std::uint64_t*>(word.address)));
  }
}

template <typename Atomic>
auto narrowed_for(const Atomic& /*atomic*/, std::uint64_t value) {
  return static_cast<Atomic::value_type>(value);
}

struct KindOfAction {
  OpKind operator()(std::monostate /*nothing*/) const { return OpKind::wait_event; }
  OpKind operator()(const Launch& /*launch*/) const { return OpKind::launch; }
  OpKind operator()(const Copy& /*copy*/) const { return OpKind::copy; }
  OpKind operator()(const Fill& /*fill*/) const { return OpKind::memset; }
  OpKind operator()(const HostCall& /*call*/) const { return OpKind::callback; }
  OpKind operator()(const Record& /*record*/) const { return OpKind::record; }
  OpKind operator()(const AwaitRecord& /*wait*/) const { return OpKind::wait_event; }
  OpKind operator()(const AwaitValue& /*wait*/) const { return OpKind::wait_value; }
  OpKind operator()(const WriteValue& /*write*/) const { return OpKind::write_value; }
  OpKind operator()(const std::shared_ptr<GraphRun>& /*graph*/) const { return OpKind::graph_launch; }
};

}  // namespace

std::uint64_t Word::load() const {
  return with_atomic(*this, [](auto atomic) -> std::uint64_t { return atomic.load(); });
}

void Word::store(std::uint64_t value) const {
  with_atomic(*this, [&](auto atomic) { atomic.store(narrowed_for(atomic, value)); });
}

void Word::add(std::uint64_t value) const {
  with_atomic(*this, [&](auto atomic) { atomic.fetch_add(narrowed_for(atomic, value)); });
}

void Copy::perform() const {
  for (std::size_t row = 0; row < height; ++row)
    std::memmove(to.start + (row * to.pitch), from.start + (row * from.pitch), width);
}

void Copy::stage() {
  if (from.memory) return;
  const auto buffer = std::make_shared<Allocation>(nullptr, Memory::pinned, width * height);
  const Rows staged{buffer->start, width, buffer};
  Copy{staged, from, width, height}.perform();
  from = staged;
}

void Fill::perform() const {
  for (std::size_t row = 0; row < height; ++row) {
    std::byte* const start = to.start + (row * to.pitch);
    if (value_bytes == 1) {
      std::memset(start, static_cast<int>(value), width);
      continue;
    }
    for (std::size_t column = 0; column < width; ++column)
      std::memcpy(start + (column * value_bytes), &value, value_bytes);
  }
}

bool AwaitValue::is_met() const {
  // With the word in the highest bits, one comparison serves both sizes.
  const std::uint64_t unused = 64 - (8 * word.bytes);
  const std::uint64_t found = word.load() << unused;
  const std::uint64_t wanted = value << unused;
  switch (comparison) {
    case CU_STREAM_WAIT_VALUE_EQ: return found == wanted;
    case CU_STREAM_WAIT_VALUE_AND: return (found & wanted) != 0;
    case CU_STREAM_WAIT_VALUE_NOR: return (~(found | wanted) >> unused) != 0;
    default: return static_cast<std::int64_t>(found - wanted) >= 0;
  }
}

Work::Work(OpKind call_kind, Call call_class) : Op{.kind = call_kind, .call = call_class} {}

Work::Work(Action queued) : action(std::move(queued)) {
  kind = std::visit(KindOfAction(), action);
  call = row_of(kind).call.value_or(Call::information);
  work.kind = row_of(kind).work.value_or(WorkKind::kernel);
  if (kind == OpKind::graph_launch) kind = OpKind::memset;
  if (const auto* launch = std::get_if<Launch>(&action)) {
    work.shape = launch->shape;
    // Placing blocks is slow. A kernel that soon ends by itself needs room for only one at a time, and no GPU
    // has room for more than this many.
    work.shape.grid = std::min(work.shape.grid, launch->kernel->description == nullptr ? 1U : 1U << 15U);
  } else if (const auto* copy = std::get_if<Copy>(&action)) {
    work.transfer = {.direction = copy->to.is_on_device() ? Direction::to_device : Direction::to_host,
                     .pageable = !copy->to.memory || !copy->from.memory,
                     .bytes = copy->width * copy->height};
  }
}

}  // namespace streamjam::stand_in
