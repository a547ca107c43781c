#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "common/driver/terms.hpp"
#include "common/finding/host_wait.hpp"
#include "common/journal/records.hpp"

namespace streamjam {

/// The state of a program at one moment. The diagnosis sees nothing else: neither the scenario nor its
/// expected verdict. The strings are views, so the text behind them must outlive the snapshot.
struct Snapshot {
  struct Place {
    std::string_view file;
    int line = 0;
    /// In a watched program, the function that holds the line.
    std::string_view function;
  };

  struct FlagWait {
    Index flag = no_index;
    std::uint64_t target = 0;
  };

  struct Flag {
    std::string_view name;
    std::uint64_t value = 0;
  };

  struct Mutex {
    std::string_view name;
    Index owner = no_index;
  };

  /// One thing that a watched program's thread needs on the host before it can go on.
  struct HostWait {
    WaitKind kind = WaitKind::mutex;
    /// In words: "mutex pool.m", "the GIL", "a future".
    std::string_view object;
    /// The actor that alone could end it. With no_index, any actor could that is in no wait on the host, and
    /// so could a callback that has yet to run.
    Index ender = no_index;
    /// Where that actor took the lock, if that is known.
    Place taken_at;
  };

  struct Stream {
    std::string_view name;
    /// The name in the source, before any variable was replaced.
    std::string_view written;
    StreamTraits traits;
  };

  enum class Progress : std::uint8_t {
    /// This kind of work, such as a copy, does not report when it runs. It may already have finished.
    unseen,
    not_started,
    /// A kernel with some of its blocks still to start.
    partly_started,
    started,
  };

  /// Something in a stream that is not known to have finished.
  struct Work {
    WorkTraits traits;
    std::string_view name;
    std::string_view written;
    /// For a watched callback: its function, if that is known.
    std::string_view host_function;
    Place place;
    Index stream = no_index;
    Index submitter = no_index;
    Index lane = no_index;
    Call call = Call::launch;
    Ticket entered = 0;
    Ticket returned = never;
    /// Empty outside any loop.
    std::optional<std::uint64_t> round;
    /// How many identical kernels of one graph launch this item stands for.
    std::uint64_t copies = 1;
    /// Its place in its graph. Only a graph's first node takes a slot in a hardware queue.
    Index node = 0;

    Progress progress = Progress::unseen;
    std::optional<FlagWait> waits;
    /// The flags that it has yet to raise, when it starts and when it ends.
    std::optional<Raise> announces;
    std::vector<Raise> raises_at_end;
    /// For a record and a wait_event: the event. For a wait_event: when the record it follows returned.
    Index event = no_index;
    Ticket record = 0;

    [[nodiscard]] bool has_started() const {
      return progress == Progress::partly_started || progress == Progress::started;
    }
    /// Whether we would know if this work had started. If so, "not started" is evidence that something holds
    /// it.
    [[nodiscard]] bool shows_its_start() const {
      return progress != Progress::unseen && traits.kind != WorkKind::wait_value;
    }
  };

  enum class Activity : std::uint8_t {
    running,
    cuda_call,
    lock,
    /// A watched thread's wait. With no `host_waits`, we cannot tell when it will end.
    host_wait,
    await,
    barrier,
    await_blocked,
    sleep,
    ended
  };

  /// Whatever performs steps: a thread, or the runner of the callbacks that one thread put in one stream.
  struct Actor {
    std::string_view name;
    /// The name of its entry in `threads`, which all copies of the thread share.
    std::string_view group;
    bool is_callback = false;
    /// For a running callback, its index in `work`.
    Index performs = no_index;
    /// The flags that its remaining steps would raise.
    std::vector<Raise> will_raise;

    Activity activity = Activity::running;
    /// Changes whenever the actor enters or leaves a step.
    std::uint64_t turn = 0;
    /// The CUDA function or host step that the actor is in, the object that this acts on, and that object's
    /// name as written in the source.
    std::string_view function;
    std::string_view subject;
    std::string_view written;
    Place place;
    /// Empty outside any loop.
    std::optional<std::uint64_t> round;

    Call call = Call::launch;
    Ticket entered = 0;
    /// The first work that its call submits, or the stream or event that the call waits for.
    Index work = no_index;
    Index stream = no_index;
    Index event = no_index;
    Ticket record = 0;

    Index mutex = no_index;
    /// The actor goes on only when all of these are met. A barrier has one for each party.
    std::vector<FlagWait> waits;
    std::vector<Index> awaited_actors;

    // The rest is for a watched program.
    /// Indices into Snapshot::host_waits.
    std::vector<Index> host_waits;
    /// A callback's function, if that is known.
    std::string_view host_function;
    /// For a Python thread: the native function that it called, and that would have to release the GIL.
    std::string_view keeps_gil_in;
    /// In a forked child, this is a thread of the parent, which the fork left behind.
    bool is_in_parent = false;

    [[nodiscard]] bool is_waiting() const {
      return activity != Activity::running && activity != Activity::sleep && activity != Activity::ended;
    }
  };

  std::vector<Flag> flags;
  std::vector<Mutex> mutexes;
  std::vector<HostWait> host_waits;
  std::vector<Stream> streams;
  std::vector<Actor> actors;
  /// Grouped by lane (the work that one thread put in one stream), and in order of submission within a lane.
  std::vector<Work> work;
};

}  // namespace streamjam
