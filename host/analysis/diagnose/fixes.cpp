#include "host/analysis/diagnose/fixes.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/diagnose/wording.hpp"

namespace streamjam {
namespace {

using enum Amendment::Kind;

class FixFinder {
 public:
  FixFinder(const std::vector<Knot::Link>& cycle, const Waits& waits)
      : cycle_(cycle), waits_(waits), snapshot_(waits.snapshot) {}

  std::vector<Fix> find(std::vector<Cause> causes) && {
    // Python's callbacks cannot help needing the GIL, so the advice for it stands in for theirs.
    if (std::ranges::count(causes, Cause::gil) > 0) causes = {Cause::gil};
    for (const Cause cause : causes) {
      for (const Knot::Link& link : cycle_) {
        if (link.need.cause == cause) add_for_wait(link);
      }
      add_for_program(cause);
    }
    return std::move(fixes_);
  }

 private:
  [[nodiscard]] const Snapshot::Work& work(Point point) const {
    return snapshot_.work[waits_.points.work_of(point)];
  }
  [[nodiscard]] const Snapshot::Actor& actor(Point point) const {
    return snapshot_.actors[waits_.points.actor_of(point)];
  }

  void add(std::string advice, std::optional<Amendment> amendment = {}) {
    if (std::ranges::count(fixes_, advice, &Fix::advice) == 0)
      fixes_.push_back({std::move(advice), std::move(amendment)});
  }

  void add(std::string advice, Amendment::Kind kind, std::string_view subject = {}) {
    add(std::move(advice), Amendment{kind, std::string(subject)});
  }

  void add_variable(std::string_view name, const std::string& value) {
    add(text("set {}={}", name, value), Amendment{set_variable, std::string(name), value});
  }

  void add_for_wait(const Knot::Link& link) {
    const Point waiter = link.need.waiter;
    switch (link.need.wait) {
      case Wait::legacy_order:
        add_for_legacy(work(waiter).stream, snapshot_.actors[work(waiter).submitter], work(link.on));
        break;
      case Wait::legacy_sync: add_for_legacy(actor(waiter).stream, actor(waiter), work(link.on)); break;
      case Wait::device_drain:
        add_for_device_wait(actor(waiter).call, actor(waiter).subject, actor(waiter).written);
        break;
      case Wait::first_use:
        add_for_device_wait(work(waiter).call, work(waiter).name, work(waiter).written);
        break;
      case Wait::shared_queue: add_for_shared_queue(work(waiter)); break;
      case Wait::full_queue:
        if (waits_.rules.queue_depth() <= 2 * waits_.rules.profile().launch_queue_depth)
          add_variable(variable::queue_scale, "4x");
        add(text("let thread {} queue less work ahead, and release what the queue waits for first",
                 actor(waiter).name));
        break;
      case Wait::sm:
      case Wait::earlier_grid:
        add("shrink the grids that wait, so that all that must run together fit on the GPU at once");
        add("start the kernel that is waited for first, or give it SMs of its own in a green context");
        break;
      case Wait::resident_limit: add("merge kernels, so that fewer of them must run at once"); break;
      case Wait::own_copy:
      case Wait::staging:
        if (work(link.on).traits.transfer.async) {
          add("copy with pinned memory, from cudaMallocHost", pinned_copies);
        } else {
          add("copy with cudaMemcpyAsync and pinned memory, in a non-blocking stream", copies_in_own_stream);
        }
        break;
      case Wait::host: add_for_gil(actor(link.on)); break;
      case Wait::launch_blocking: add_variable(variable::launch_blocking, "0"); break;
      // These waits have no fix of their own. The advice for their cause covers them.
      case Wait::part:
      case Wait::stream_order:
      case Wait::event:
      case Wait::own_call:
      case Wait::fence:
      case Wait::callback_thread:
      case Wait::flag:
      case Wait::barrier:
      case Wait::mutex:
      case Wait::awaited_actor:
      case Wait::sync:
      case Wait::driver_lock:
      case Wait::unseen: break;
    }
  }

  void add_for_gil(const Snapshot::Actor& holder) {
    add(text("release the GIL around {}",
             holder.keeps_gil_in.empty() ? "the call that blocks" : holder.keeps_gil_in));
  }

  void add_for_legacy(Index stream, const Snapshot::Actor& waiter, const Snapshot::Work& awaited) {
    const bool waiter_is_legacy = waits_.kind_of(stream) == StreamKind::legacy;
    const Snapshot::Stream& other = snapshot_.streams[waiter_is_legacy ? awaited.stream : stream];
    if (other.traits.kind == StreamKind::blocking) {
      add(text("create {} with cudaStreamNonBlocking", other.written), non_blocking_stream, other.written);
    }
    if (other.traits.kind != StreamKind::blocking && &waiter == &snapshot_.actors[awaited.submitter]) {
      add("move one of the two into a stream created with cudaStreamNonBlocking");
      return;
    }
    const auto group = waiter_is_legacy ? waiter.group : snapshot_.actors[awaited.submitter].group;
    const auto other_group = snapshot_.actors[awaited.submitter].group;
    if (other.traits.kind == StreamKind::legacy && group != other_group) {
      // A per-thread stream would still wait for the other thread's legacy work.
      add(text("build {} and {} with --default-stream per-thread", group, other_group),
          Amendment{per_thread_default, std::string(group), std::string(other_group)});
    } else {
      add(text("build {} with --default-stream per-thread", group), per_thread_default, group);
    }
  }

  void add_for_device_wait(Call call, std::string_view name, std::string_view written) {
    const CallRow& row = row_of(call);
    if (row.role == CallRole::frees_memory && name.empty()) {
      add("make this call only while nothing on the GPU waits");
      return;
    }
    if (row.first_use == FirstUse::loads_code) add_variable(variable::module_loading, "EAGER");
    if (call == Call::free)
      add(text("manage {} with cudaMallocAsync and cudaFreeAsync", name), stream_ordered_memory, written);
    if (is_first_use(call)) {
      add(text("launch kernel {} once before any kernel starts to wait", name), warm_up_kernel, written);
    } else if (row.role == CallRole::frees_memory) {
      add(text("keep {} until nothing on the GPU waits", name));
    } else if (row.role == CallRole::sets_limit) {
      add("set limits before any kernel starts to wait", set_limit_early);
    } else if (row.role == CallRole::creates_stream) {
      add(text("create {} before any kernel starts to wait", name), create_stream_early, written);
    } else {
      add("make this call before any kernel starts to wait");
    }
  }

  void add_for_shared_queue(const Snapshot::Work& waiter) {
    const QueueKind queue = waits_.rules.queue_of(waiter.traits).value_or(QueueKind::compute);
    if (waits_.rules.queue_count(queue) < most_connections) {
      add_variable(queue == QueueKind::compute ? variable::connections : variable::copy_connections,
                   std::to_string(most_connections));
    }
    add("queue all the work that must run together before any work that waits for it");
  }

  [[nodiscard]] std::string lock_of(const Need& need) const {
    return need.wait == Wait::mutex ? text("mutex {}", snapshot_.mutexes[need.subject].name)
                                    : std::string(snapshot_.host_waits[need.subject].object);
  }

  /// For a watched program's cycle with a single lock in it. Returns whether this is such a cycle.
  bool add_for_only_lock(Cause cause) {
    if (cause != Cause::lock_order && cause != Cause::circular_wait && cause != Cause::missing_signal)
      return false;
    const auto is_lock = [&](const Knot::Link& link) {
      return link.need.wait == Wait::host && is_for_a_lock(link.need, snapshot_);
    };
    if (std::ranges::count_if(cycle_, is_lock) != 1) return false;
    const Knot::Link& link = *std::ranges::find_if(cycle_, is_lock);
    if (link.on == no_index) {
      add(text("release {} on every path by which its thread can end", lock_of(link.need)));
    } else if (link.on == link.need.waiter) {
      add(text("do not take {} again in the thread that holds it", lock_of(link.need)));
    } else {
      add(text("release {} before {} waits", lock_of(link.need), label_of(actor(link.on))));
    }
    return true;
  }

  void add_for_program(Cause cause) {
    if (add_for_only_lock(cause)) return;
    if (cause == Cause::lock_order) add("take the mutexes in one order everywhere, and each only once");
    if (cause == Cause::missing_signal)
      add("give every wait its signal: look for a path or a round that leaves it out");
    if (cause == Cause::circular_wait)
      add("reorder the steps, so that one of these signals comes before its wait");
    if (cause != Cause::host_callback) return;
    add("never wait inside a callback: hand its work to a thread of your own");
    for (const Knot::Link& link : cycle_) {
      if (!is_for_a_lock(link.need, snapshot_) || !actor(link.need.waiter).is_callback) continue;
      const bool waits_on_host =
          link.on != no_index && actor(link.on).activity == Snapshot::Activity::host_wait;
      add(text("release {} before {}", lock_of(link.need),
               waits_on_host ? "waiting for another thread or a callback" : "any CUDA call that can block"));
    }
  }

  const std::vector<Knot::Link>& cycle_;
  const Waits& waits_;
  const Snapshot& snapshot_;
  std::vector<Fix> fixes_;
};

}  // namespace

std::vector<Fix> fixes_for(const std::vector<Knot::Link>& cycle, const std::vector<Cause>& causes,
                           const Waits& waits) {
  return FixFinder(cycle, waits).find(causes);
}

}  // namespace streamjam
