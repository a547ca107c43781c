#include "device/inject/sites.hpp"

#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <boost/container/static_vector.hpp>
#include <boost/container_hash/hash.hpp>
#include <climits>
#include <cstdlib>
#include <span>

namespace streamjam::inject {
namespace {

constexpr std::size_t deepest = std::tuple_size_v<decltype(Site::frames)>;
using Stack = boost::container::static_vector<SiteCache::ReturnAddress, deepest>;

/// The loaded segment that holds an address.
struct Segment {
  std::uintptr_t start = 0;
  std::uintptr_t end = 0;
  std::uintptr_t bias = 0;
  const char* path = nullptr;

  [[nodiscard]] bool holds(std::uintptr_t address) const { return start <= address && address < end; }
};

boost::container::static_vector<Segment, 4> skipped;

/// Open addressing, by a stack's hash. A site is its Id plus one, once it is written.
struct Interned {
  std::atomic<std::size_t> hash;
  std::atomic<Id> site;
};
std::array<Interned, 2 * std::tuple_size_v<decltype(Journal::sites.records)>> interned;

// dladdr would wait for any thread that is in dlopen, whose constructors may wait for this one.
Segment segment_of(std::uintptr_t address) {
  Segment found{.start = address};
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t, void* argument) {
        auto& wanted = *static_cast<Segment*>(argument);
        for (const auto& header : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
          const std::uintptr_t start = module->dlpi_addr + header.p_vaddr;
          const Segment segment{start, start + header.p_memsz, module->dlpi_addr, module->dlpi_name};
          if (header.p_type != PT_LOAD || !segment.holds(wanted.start)) continue;
          wanted = segment;
          return 1;
        }
        return 0;
      },
      &found);
  return found;
}

Frame frame_of(std::uintptr_t return_address) {
  const Segment segment = segment_of(return_address - 1);
  if (segment.path == nullptr) return {no_id, 0};
  Frame frame{0, static_cast<std::uint32_t>(return_address - 1 - segment.bias)};
  auto& modules = journal().modules;
  for (; frame.module < modules.size(); ++frame.module) {
    if (load(modules.records[frame.module].start) == segment.start) return frame;
  }
  frame.module = modules.add();
  if (frame.module == no_id) return frame;
  std::array<char, PATH_MAX> whole{};
  const char* path = realpath(*segment.path == '\0' ? "/proc/self/exe" : segment.path, whole.data());
  modules.records[frame.module].path = add_text(path != nullptr ? path : segment.path);
  store(modules.records[frame.module].start, segment.start);
  return frame;
}

/// Where a frame keeps its return address: at its very top on x86-64, and further down on Arm.
const std::uintptr_t* slot_of(std::uintptr_t value, const std::uintptr_t* bottom, const std::uintptr_t* top) {
  constexpr std::ptrdiff_t largest_frame = 1 << 17;
  if (bottom == nullptr || top - bottom > largest_frame) return nullptr;
  while (top > bottom) {
    if (*--top == value) return top;
  }
  return nullptr;
}

Stack unwind() {
  struct Walk {
    Stack stack;
    const std::uintptr_t* bottom = nullptr;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& [stack, bottom] = *static_cast<Walk*>(argument);
        const std::uintptr_t address = _Unwind_GetIP(context);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
        const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
        const auto holds_it = [&](const Segment& segment) { return segment.holds(address); };
        if (address != 0 && (!stack.empty() || std::ranges::none_of(skipped, holds_it)))
          stack.push_back({slot_of(address, bottom, top), address});
        bottom = top;
        return stack.size() == deepest ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  return walk.stack;
}

Id add_site(const Stack& stack, std::uint32_t function) {
  const Id id = journal().sites.add();
  if (id == no_id) return id;
  Site& site = journal().sites.records[id];
  site.function = function;
  std::ranges::transform(stack, site.frames.begin(), frame_of, &SiteCache::ReturnAddress::value);
  store(site.depth, static_cast<std::uint32_t>(stack.size()));
  return id;
}

bool has_no_room() {
  return journal().sites.size() == journal().sites.records.size();
}

Id intern(const Stack& stack, std::uint32_t function) {
  std::size_t hash = function;
  for (const auto& address : stack) boost::hash_combine(hash, address.value);
  hash |= 1U;
  for (std::size_t place = hash / 2; !has_no_room(); ++place) {
    Interned& slot = interned[place % interned.size()];
    std::size_t seen = 0;
    if (!slot.hash.compare_exchange_strong(seen, hash) && seen != hash) continue;
    // Two threads may both add it, which does no harm.
    if (slot.site == 0) slot.site = add_site(stack, function) + 1;
    return slot.site - 1;
  }
  return no_id;
}

}  // namespace

void skip_frames_in(const void* module) {
  skipped.push_back(segment_of(reinterpret_cast<std::uintptr_t>(module)));
}

Id unwind_site(std::uint32_t function) {
  return intern(unwind(), function);
}

Id SiteCache::find(std::uint32_t function) {
  auto& candidates = by_depth_[__builtin_frame_address(0)];
  const auto is_in_place = [](const ReturnAddress& address) { return *address.slot == address.value; };
  for (auto known = candidates.begin(); known != candidates.end(); ++known) {
    if (known->function != function || !std::ranges::all_of(known->addresses, is_in_place)) continue;
    const Id site = known->site;
    if (known != candidates.begin()) std::iter_swap(known, known - 1);
    return site;
  }
  if (has_no_room()) return no_id;
  const Stack stack = unwind();
  Known& known = candidates.emplace_back(Known{function, intern(stack, function)});
  std::ranges::copy_if(stack, std::back_inserter(known.addresses), std::identity(), &ReturnAddress::slot);
  return known.site;
}

}  // namespace streamjam::inject
