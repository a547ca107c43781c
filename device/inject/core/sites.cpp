#include "device/inject/core/sites.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <boost/container/static_vector.hpp>
#include <optional>
#include <span>

#include "device/inject/core/caches.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject {
namespace {

static_assert(most_python_frames == python::frames_in_key);

struct ReturnAddress {
  /// Where the stack holds it, or nullptr if that is not known.
  const std::uintptr_t* slot = nullptr;
  std::uintptr_t value = 0;
};

using NativeStack = boost::container::static_vector<ReturnAddress, most_native_frames>;

/// A stack that has been unwound. In Caches::stacks, its return addresses follow it. They are innermost
/// first, so that each one that matches shows that the next slot is still on the stack.
struct KnownStack {
  const void* bottom;
  const char* function;
  std::uint64_t hash;
  /// The next in its bucket, plus one.
  Id next;
  Id count;

  [[nodiscard]] std::span<ReturnAddress> addresses() {
    return {reinterpret_cast<ReturnAddress*>(this + 1), count};
  }
};

// dladdr and dl_iterate_phdr take the loader's locks, whose holders may be waiting for this thread.
std::optional<dl_find_object> module_of(std::uintptr_t address) {
  dl_find_object module{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  return _dl_find_object(reinterpret_cast<void*>(address), &module) == 0 ? std::optional(module)
                                                                         : std::nullopt;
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

NativeStack unwind() {
  struct Walk {
    NativeStack stack;
    const std::uintptr_t* bottom = nullptr;
    /// A signal's handler may run on a stack of its own, so what lies beyond it must not be read later.
    bool is_past_a_signal = false;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* argument) {
        auto& [stack, bottom, is_past_a_signal] = *static_cast<Walk*>(argument);
        int was_interrupted = 0;
        const std::uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
        is_past_a_signal = is_past_a_signal || was_interrupted != 0;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
        const auto* top = reinterpret_cast<const std::uintptr_t*>(_Unwind_GetCFA(context));
        // An interrupted instruction is given as if a call had ended just after its first byte.
        if (address != 0)
          stack.push_back({is_past_a_signal ? nullptr : slot_of(address, bottom, top),
                           address + (was_interrupted != 0 ? 1 : 0)});
        bottom = top;
        return stack.size() == most_native_frames ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  return walk.stack;
}

/// Takes this library's own frames out of the stack.
void drop_own_frames(NativeStack& stack) {
  const auto own = module_of(reinterpret_cast<std::uintptr_t>(&unwind_site));
  const auto is_own = [&](const ReturnAddress& address) {
    return own && reinterpret_cast<std::uintptr_t>(own->dlfo_map_start) <= address.value &&
           address.value < reinterpret_cast<std::uintptr_t>(own->dlfo_map_end);
  };
  stack.erase(std::ranges::remove_if(stack, is_own).begin(), stack.end());
}

std::uint64_t hash_of(const NativeStack& stack, const char* function) {
  auto hash = reinterpret_cast<std::uintptr_t>(function);
  for (const ReturnAddress& address : stack) hash = mix(hash, address.value);
  return hash;
}

void add_python_frames(Site& site) {
  if (const auto version = python::unsupported_version(); !version.empty())
    store(trace().unread_python, add_text(version));
  if (python::hides_free_locks()) store(trace().hides_python_locks, true);
  using Frames = boost::container::static_vector<PythonFrame, most_python_frames>;
  Frames frames;
  const auto add = [](const python::Frame& frame, void* all) {
    static_cast<Frames*>(all)->push_back(
        {add_text(frame.file), add_text(frame.function), frame.line, frame.is_entry});
  };
  python::visit_frames(most_python_frames, add, &frames);
  site.python_frames = frames.empty() ? no_id : trace().python_frames.add(static_cast<Id>(frames.size()));
  if (site.python_frames == no_id) return;
  std::ranges::copy(frames, &trace().python_frames.records[site.python_frames]);
  site.python_depth = static_cast<std::uint16_t>(frames.size());
}

/// Folders are left out, since a program may load its code from a temporary one.
std::uint64_t fingerprint_of(const Site& site) {
  std::uint64_t hash = 0;
  const auto add_name = [&](Text text) {
    std::string_view name = &trace().text.records[text];
    name.remove_prefix(name.rfind('/') + 1);
    hash = XXH3_64bits_withSeed(name.data(), name.size(), hash);
  };
  add_name(site.function);
  for (const Frame frame : std::span(trace().frames.records).subspan(site.frames, site.depth)) {
    if (frame.module == no_id) continue;
    add_name(trace().modules.records[frame.module].path);
    hash = mix(hash, frame.address);
  }
  for (Id depth = 0; depth < site.python_depth; ++depth) {
    const PythonFrame& frame = trace().python_frames.records[site.python_frames + depth];
    add_name(frame.file);
    hash = mix(hash, frame.line);
  }
  return hash;
}

Id add_site(const NativeStack& stack, const char* function) {
  const Id first = trace().frames.add(static_cast<Id>(stack.size()));
  const Id id = first == no_id ? no_id : trace().sites.add();
  if (id == no_id) return id;
  Site& site = trace().sites.records[id];
  site.function = add_text(function);
  site.frames = first;
  site.depth = static_cast<std::uint16_t>(stack.size());
  std::ranges::transform(stack, &trace().frames.records[first],
                         [](const ReturnAddress& address) { return frame_of(address.value - 1); });
  add_python_frames(site);
  if (history_detail != HistoryDetail::none) site.fingerprint = fingerprint_of(site);
  return id;
}

Id intern(const NativeStack& stack, const char* function) {
  // NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a process with a trace has its caches.
  return caches->sites.find_or_add(mix(hash_of(stack, function), python::stack_key()),
                                   [&] { return add_site(stack, function); });
}

KnownStack& known_at(Id place) {
  return reinterpret_cast<KnownStack&>(caches->stacks.records[place - 1]);
}

Id& bucket_of(const void* bottom, const char* function) {
  const auto hash = mix(reinterpret_cast<std::uintptr_t>(bottom), reinterpret_cast<std::uintptr_t>(function));
  return caches->buckets[hash % caches->buckets.size()];
}

[[gnu::noinline]] Id learn_site(const void* bottom, const char* function) {
  NativeStack stack = unwind();
  // The Python frames stand for the interpreter's outermost ones, which may be dozens.
  const auto outermost_other =
      std::ranges::find_if_not(stack.rbegin(), stack.rend(), [](const ReturnAddress& address) {
        return python::is_interpreter_code(std::bit_cast<const void*>(address.value));
      });
  const ReturnAddress* end = stack.data() + (stack.rend() - outermost_other);
  const auto lasts = [&](const ReturnAddress& address) { return address.slot > bottom && &address <= end; };
  const auto count = static_cast<Id>(std::ranges::count_if(stack, lasts));
  const auto words = (sizeof(KnownStack) + (count * sizeof(ReturnAddress))) / sizeof(std::uint64_t);
  const Id place = caches->stacks.add(static_cast<Id>(words));
  KnownStack* known = place == no_id ? nullptr : &(known_at(place + 1) = {bottom, function, 0, 0, count});
  if (known != nullptr) std::ranges::copy_if(stack, known->addresses().begin(), lasts);
  drop_own_frames(stack);
  if (known != nullptr) {
    known->hash = hash_of(stack, function);
    const std::atomic_ref bucket(bucket_of(bottom, function));
    for (known->next = bucket; !bucket.compare_exchange_weak(known->next, place + 1);) {
    }
  }
  return intern(stack, function);
}

template <typename Records>
bool is_fuller_than(const Records& table, Id percent) {
  return table.size() >= table.records.size() / 100 * percent;
}

/// No new site is made once a table is `percent` full.
[[gnu::noinline]] Id find_site(const char* function, Id percent) {
  // Each comparison is far cheaper than an unwinding, but a program may have very many stacks of one depth.
  constexpr int most_comparisons = 256;
  const auto is_full = [&] {
    return is_fuller_than(trace().sites, percent) || is_fuller_than(trace().frames, percent) ||
           is_fuller_than(trace().python_frames, percent);
  };
  const void* bottom = __builtin_frame_address(0);
  const auto is_in_place = [](const ReturnAddress& address) { return *address.slot == address.value; };
  Id place = load(bucket_of(bottom, function));
  for (int compared = 0; place != 0 && compared < most_comparisons; ++compared) {
    KnownStack& known = known_at(place);
    if (known.bottom == bottom && known.function == function &&
        std::ranges::all_of(known.addresses(), is_in_place))
      return caches->sites.find_or_add(mix(known.hash, python::stack_key()),
                                       [&] { return is_full() ? no_id : unwind_site(function); });
    place = known.next;
  }
  return is_full() ? no_id : learn_site(bottom, function);
}

}  // namespace

Frame frame_of(std::uintptr_t address) {
  const auto module = module_of(address);
  if (!module) return {no_id, 0};
  const auto start = reinterpret_cast<std::uintptr_t>(module->dlfo_map_start);
  const auto end = reinterpret_cast<std::uintptr_t>(module->dlfo_map_end);
  const char* name = module->dlfo_link_map->l_name;
  const Text path = *name == '\0' ? trace().executable : add_text(name);
  const std::uintptr_t base = module->dlfo_link_map->l_addr;
  Frame frame{0, static_cast<std::uint32_t>(address - base)};
  auto& modules = trace().modules;
  for (; frame.module < modules.size(); ++frame.module) {
    const ModuleRecord& known = modules.records[frame.module];
    if (load(known.start) == start && known.path == path) return frame;
  }
  frame.module = modules.add();
  if (frame.module == no_id) return frame;
  modules.records[frame.module] = {0, end, base, path};
  store(modules.records[frame.module].start, start);
  return frame;
}

Id unwind_site(const char* function) {
  NativeStack stack = unwind();
  drop_own_frames(stack);
  return intern(stack, function);
}

// The last tenth is kept for unwind_site, which serves the reports of a program's end.
Id site_here(const char* function) {
  return find_site(function, 90);
}

Id site_here_if_room(const char* function) {
  return find_site(function, saves_room_for_later.load(std::memory_order_relaxed) ? 10 : 45);
}

}  // namespace streamjam::inject
