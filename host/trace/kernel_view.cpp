#include "host/trace/kernel_view.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <set>

namespace streamjam::watched {
namespace {

/// What the injected library calls its own thread, which has no record.
constexpr std::string_view own_thread_name = "streamjam";

/// Whether it waits, for as long as it takes, on something in memory.
bool waits_on_memory(const Observation::Wait& wait) {
  const Ender ender = row_of(wait.kind).ender;
  return wait.since != 0 && !wait.has_deadline && ender != Ender::outside && wait.kind != WaitKind::join &&
         wait.kind != WaitKind::gil;
}

bool is_known_to_be_free(const Observation::Thread& thread, Stamp now) {
  return thread.serves_program() && thread.is_waiting(now) &&
         (thread.wait.has_deadline || row_of(thread.wait.kind).ender == Ender::outside);
}

/// A file with a name can be opened by any process, now or later. Other shared memory is only inherited or
/// handed on, so we look for it among the command's processes.
bool is_reachable_by_others(const MemoryMapping& mapping, pid_t process) {
  if (!mapping.is_shared) return false;
  if (!mapping.path.ends_with(" (deleted)") || mapping.path.starts_with("/SYSV") ||
      mapping.path.starts_with("/memfd:") || mapping.path.starts_with("/dev/shm/sem."))
    return true;
  return std::ranges::any_of(descendants_of(getpid()), [&](pid_t other) {
    return other != process && std::ranges::any_of(mappings_of(other), [&](const MemoryMapping& theirs) {
             return theirs.inode == mapping.inode && theirs.device == mapping.device;
           });
  });
}

}  // namespace

void KernelView::complete(Observation& observation, bool only_if_all_wait) {
  std::map<pid_t, SeenWait> seen;
  const auto all_wait = [&] {
    bool all = true;
    for (auto& thread : observation.threads) {
      if (!thread.serves_program() || thread.waiting_since(observation.now) != never) continue;
      all = find_futex_wait(thread, observation.now, seen) && all;
      if (!all && only_if_all_wait) break;
    }
    return all;
  };
  const auto is_free = [&](const auto& thread) { return is_known_to_be_free(thread, observation.now); };
  if (observation.has_waits &&
      (!only_if_all_wait || (std::ranges::none_of(observation.threads, is_free) && all_wait()))) {
    add_missing_threads(observation);
    if (all_wait() || !only_if_all_wait) mark_shared_waits(observation);
  }
  seen_waits_ = std::move(seen);
}

void KernelView::add_missing_threads(Observation& observation) const {
  std::set<pid_t> known;
  for (const auto& thread : observation.threads) known.insert(thread.id);
  for (const pid_t id : threads_of(process_)) {
    if (known.contains(id)) continue;
    if (auto name = name_of_thread(process_, id); name != own_thread_name || id == process_)
      observation.threads.push_back({.id = id, .name = std::move(name)});
  }
}

bool KernelView::find_futex_wait(Observation::Thread& thread, Stamp now,
                                 std::map<pid_t, SeenWait>& seen) const {
  const auto call = system_call_of(process_, thread.id);
  if (!call || call->number != SYS_futex) return false;
  const int operation = static_cast<int>(call->arguments[1]) & FUTEX_CMD_MASK;
  if ((operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) || call->arguments[3] != 0) return false;
  const auto earlier = seen_waits_.find(thread.id);
  const Stamp since =
      earlier != seen_waits_.end() && earlier->second.call == *call ? earlier->second.since : now;
  seen[thread.id] = {*call, since};
  thread.wait = {{.since = since, .object = call->arguments[0], .kind = WaitKind::futex}};
  return true;
}

void KernelView::mark_shared_waits(Observation& observation) {
  if (observation.now > sharing_expires_) {
    is_shared_.clear();
    sharing_expires_ = observation.now + Duration(std::chrono::seconds(1)).count();
  }
  std::optional<std::vector<MemoryMapping>> mappings;
  for (auto& thread : observation.threads) {
    if (!thread.serves_program() || !waits_on_memory(thread.wait)) continue;
    const auto [known, is_new] = is_shared_.try_emplace(thread.wait.object);
    if (is_new) {
      if (!mappings) mappings = mappings_of(process_);
      const auto found = std::ranges::upper_bound(*mappings, thread.wait.object, {}, &MemoryMapping::end);
      known->second = found == mappings->end() || is_reachable_by_others(*found, process_);
    }
    thread.wait.is_shared = known->second;
  }
}

}  // namespace streamjam::watched
