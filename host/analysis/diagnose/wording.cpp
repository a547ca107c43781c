#include "host/analysis/diagnose/wording.hpp"

#include <map>
#include <set>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

using Work = Snapshot::Work;

struct Phrase {
  std::string why;
  std::string because;
};

class Wording {
 public:
  Wording(const Knot::Link& link, const Waits& waits)
      : need_(link.need), on_(link.on), waits_(waits), snapshot_(waits.snapshot) {}

  [[nodiscard]] Edge edge() const {
    const bool is_work = waits_.points.work_of(need_.waiter) != no_index;
    const Snapshot::Place place = is_work ? work(need_.waiter).place : actor(need_.waiter).place;
    auto [why, because] = phrase(is_work);
    return {.waiter = label(need_.waiter),
            .why = std::move(why),
            .waits_for = on_ == no_index ? subject() : label(on_),
            .because = std::move(because),
            .observed = is_certain(need_.evidence),
            .file = std::string(place.file),
            .line = place.line,
            .function = std::string(place.function)};
  }

 private:
  [[nodiscard]] const Work& work(Point point) const { return snapshot_.work[waits_.points.work_of(point)]; }
  [[nodiscard]] const Snapshot::Actor& actor(Point point) const {
    return snapshot_.actors[waits_.points.actor_of(point)];
  }

  [[nodiscard]] std::string label(Point point) const {
    return waits_.points.work_of(point) != no_index ? label_of(work(point), snapshot_)
                                                    : label_of(actor(point));
  }

  [[nodiscard]] std::string stream(Index index) const {
    switch (waits_.kind_of(index)) {
      case StreamKind::legacy: return "the legacy default stream";
      case StreamKind::per_thread: return "its thread's default stream";
      case StreamKind::blocking:
      case StreamKind::non_blocking: break;
    }
    return text("stream {}", snapshot_.streams[index].name);
  }

  [[nodiscard]] bool is_in_host_wait() const {
    return waits_.points.actor_of(need_.waiter) != no_index &&
           actor(need_.waiter).activity == Snapshot::Activity::host_wait;
  }

  [[nodiscard]] const Snapshot::HostWait& host_wait() const { return snapshot_.host_waits[need_.subject]; }

  [[nodiscard]] Phrase of_host_wait() const {
    const auto& [kind, object, ender, taken_at] = host_wait();
    if (ender == no_index)
      return {text("waits for {}; all who could end that wait are held up, among them", object)};
    if (kind == WaitKind::join) return {"waits for the end of"};
    const std::string taken =
        taken_at.line > 0 ? text("taken at {} and ", place(taken_at.file, taken_at.line)) : "";
    return {text("waits for {}, {}{}", object, kind == WaitKind::once ? "" : taken, row_of(kind).link)};
  }

  [[nodiscard]] Phrase of_abandoned_lock() const {
    const Snapshot::Actor& holder = snapshot_.actors[host_wait().ender];
    if (holder.is_in_parent)
      return {"waits for",
              text("{} held it at the fork, and stayed in the parent process", label_of(holder))};
    const Snapshot::Place taken_at = host_wait().taken_at;
    return {"waits for",
            text("{} {}ended while holding it", label_of(holder),
                 taken_at.line > 0 ? text("took it at {} and ", place(taken_at.file, taken_at.line)) : "")};
  }

  [[nodiscard]] std::string subject() const {
    if (need_.wait == Wait::unseen)
      return is_in_host_wait() ? std::string(actor(need_.waiter).subject) : "something unseen";
    if (need_.wait == Wait::host) return std::string(host_wait().object);
    if (need_.wait == Wait::mutex) return text("mutex {}", snapshot_.mutexes[need_.subject].name);
    if (need_.wait == Wait::barrier) return std::string(snapshot_.flags[need_.subject].name);
    return text("flag {}", snapshot_.flags[need_.subject].name);
  }

  [[nodiscard]] std::string wanted_flag() const {
    const auto value = snapshot_.flags[need_.subject].value;
    return need_.amount == 1 ? subject()
                             : text("{} to go from {} to {}", subject(), value, value + need_.amount);
  }

  [[nodiscard]] std::string state_of(const Work& item) const {
    const bool is_active = item.has_started() || (item.traits.kind == WorkKind::wait_value &&
                                                  !waits_.is_held[waits_.points.work_of(need_.waiter)]);
    return text("is {} on {}", is_active ? "running" : "queued", stream(item.stream));
  }

  [[nodiscard]] Phrase phrase(bool is_work) const {
    return on_ == no_index ? of_dead_end(is_work) : of_link(is_work);
  }

  [[nodiscard]] Phrase of_dead_end(bool is_work) const {
    if (need_.wait == Wait::host) return of_abandoned_lock();
    if (need_.wait == Wait::unseen && is_in_host_wait()) return {"waits for"};
    if (need_.wait == Wait::unseen) {
      return {is_work ? text("has not ended on {}, and may wait for", stream(work(need_.waiter).stream))
                      : "is in the program's own code, and may wait for"};
    }
    const auto why = is_work ? state_of(work(need_.waiter)) + ", and waits for" : std::string("waits for");
    if (need_.wait == Wait::mutex) {
      return {why, text("{} ended while holding it",
                        label_of(snapshot_.actors[snapshot_.mutexes[need_.subject].owner]))};
    }
    if (need_.wait == Wait::barrier) return {why, "that thread will not come to the barrier again"};
    const auto value = snapshot_.flags[need_.subject].value;
    return {why, text("it is at {}, must reach {}, and too few steps are left that raise it", value,
                      value + need_.amount)};
  }

  [[nodiscard]] std::string legacy_reason(Index one, Index other) const {
    const Index blocking = waits_.kind_of(one) == StreamKind::legacy ? other : one;
    switch (waits_.kind_of(blocking)) {
      case StreamKind::legacy: return "all threads share the one legacy stream";
      case StreamKind::per_thread: return "a per-thread default stream is a blocking stream";
      case StreamKind::blocking:
      case StreamKind::non_blocking: break;
    }
    return text("{} is a blocking stream", snapshot_.streams[blocking].name);
  }

  [[nodiscard]] std::string queue_reason(const Work& item) const {
    if (assumes_more(need_.evidence, Evidence::inferred))
      return "streams share a queue when none is free at a launch";
    const auto queues = waits_.rules.queue_count(waits_.queue_of(item).value_or(QueueKind::compute));
    return queues == 1 ? "all streams share one hardware queue"
                       : text("all {} hardware queues are held by work that waits", queues);
  }

  static std::string device_wait_reason(Call call) { return std::string(row_of(call).device_wait_reason); }

  [[nodiscard]] Phrase of_link(bool is_work) const {
    // Each kind of wait uses only the accessors that suit its waiter, which is either work or an actor.
    const auto item = [&]() -> const Work& { return work(need_.waiter); };
    const auto caller = [&]() -> const Snapshot::Actor& { return actor(need_.waiter); };
    const auto in_call = [&](std::string_view rest) { return text("is in {}, {}", caller().function, rest); };
    const std::string state = is_work ? state_of(item()) : "";
    switch (need_.wait) {
      case Wait::flag:
        return {text("{}waits for {}, set by", is_work ? state + ", and " : "", wanted_flag())};
      case Wait::stream_order: return {state + ", behind"};
      case Wait::legacy_order:
        return {state + ", and so waits for", legacy_reason(item().stream, work(on_).stream)};
      case Wait::event: return {state + ", and waits for"};
      case Wait::own_call: return {"has not reached its stream: its call has not returned in"};
      case Wait::first_use:
        return {state + ", but cannot start before the end of", device_wait_reason(item().call)};
      case Wait::fence:
        return {state + ", but cannot start before", "all later work waits for that first launch"};
      case Wait::shared_queue:
        return {state + ", in a hardware queue behind work such as", queue_reason(item())};
      case Wait::sm:
        return {text("{} for an SM, and they are held by",
                     item().has_started() ? "has blocks that wait" : "waits"),
                "resident blocks are never preempted, and a busy SM keeps its shared-memory carve-out"};
      case Wait::resident_limit:
        return {"waits for the end of a running kernel, such as",
                text("at most {} kernels run at once", waits_.rules.profile().resident_kernels)};
      case Wait::earlier_grid:
        return {"waits for an SM, behind the remaining blocks of", "the GPU places grids in order"};
      case Wait::callback_thread:
        return {state + ", and waits for the return of", "the driver runs one callback at a time"};
      case Wait::barrier: return {text("waits at barrier {} for", caller().subject)};
      case Wait::mutex: return {text("waits for {}, held by", subject())};
      case Wait::host: return of_host_wait();
      case Wait::awaited_actor: return {"waits to see a blocked call in"};
      case Wait::sync: return {in_call("and waits for")};
      case Wait::legacy_sync:
        return {in_call("on the legacy default stream, and so waits for"),
                legacy_reason(caller().stream, work(on_).stream)};
      case Wait::device_drain: return {in_call("and waits for"), device_wait_reason(caller().call)};
      case Wait::own_copy:
        return {in_call("and waits for its"), work(on_).traits.transfer.async
                                                  ? "a copy with pageable memory blocks its caller"
                                                  : "cudaMemcpy blocks its caller"};
      case Wait::staging:
        return {in_call("and waits for"), "the driver's staging memory for pageable copies is full"};
      case Wait::launch_blocking:
        return {in_call("and waits for"), "CUDA_LAUNCH_BLOCKING=1 makes every launch wait"};
      case Wait::full_queue: return {in_call("and waits for room behind"), "the launch queue is full"};
      case Wait::driver_lock: return {in_call("and waits for the driver's lock, held by")};
      case Wait::part:
      case Wait::unseen: break;
    }
    return {"waits for"};
  }

  const Need& need_;
  Point on_;
  const Waits& waits_;
  const Snapshot& snapshot_;
};

}  // namespace

std::string label_of(const Snapshot::Work& work, const Snapshot& snapshot) {
  if (!work.host_function.empty()) return text("callback {}", work.host_function);
  if (work.traits.kind == WorkKind::callback)
    return text("callback of {}", snapshot.actors[work.submitter].name);
  if (work.traits.kind == WorkKind::memset) return "memset";
  return text("{} {}", name_of(work.traits.kind), work.name);
}

std::string label_of(const Snapshot::Actor& actor) {
  if (!actor.host_function.empty()) return text("callback {}", actor.host_function);
  return text("{} {}", actor.is_callback ? "callback of" : "thread", actor.name);
}

void disambiguate_labels(std::vector<Edge>& edges, const std::vector<Knot::Link>& cycle, const Waits& waits) {
  const auto stream_at = [&](Index place) {
    const Index work = waits.points.work_of(cycle[place].need.waiter);
    return work == no_index ? no_index : waits.snapshot.work[work].stream;
  };
  std::map<std::string, std::set<Index>> streams_by_label;
  for (Index place = 0; place < edges.size(); ++place) {
    if (stream_at(place) != no_index) streams_by_label[edges[place].waiter].insert(stream_at(place));
  }
  for (Index place = 0; place < edges.size(); ++place) {
    if (stream_at(place) == no_index || streams_by_label[edges[place].waiter].size() < 2) continue;
    edges[place].waiter += text(" in {}", waits.snapshot.streams[stream_at(place)].name);
    const Index before = (place + edges.size() - 1) % edges.size();
    if (cycle[before].on != no_index) edges[before].waits_for = edges[place].waiter;
  }
}

Edge edge_of(const Knot::Link& link, const Waits& waits) {
  return Wording(link, waits).edge();
}

}  // namespace streamjam
