#pragma once

#include <algorithm>
#include <array>
#include <boost/container/deque.hpp>
#include <boost/container/flat_set.hpp>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <vector>

#include "common/base/digest.hpp"
#include "common/driver/sm_pool.hpp"
#include "common/plan/plan.hpp"
#include "device/interface/driver.hpp"

namespace streamjam::model {

/// A point in a stream. It is reached once the stream has finished this many submissions.
struct Mark {
  Index stream = no_index;
  std::uint64_t submissions = 0;

  bool operator==(const Mark&) const = default;
};
using Marks = std::vector<Mark>;

/// What a stream does next: a whole submission, or one node of a graph.
struct Task : Request {
  bool reports_finish = true;
};

/// Lets the model ask about the host state that work on the GPU can wait for.
class Conditions {
 public:
  Conditions() = default;
  virtual ~Conditions() = default;
  Conditions(const Conditions&) = delete;
  Conditions& operator=(const Conditions&) = delete;

  /// Whether a task that has begun is free to end: its flag has come, or its callback has returned.
  [[nodiscard]] virtual bool may_end(const Task& task) const = 0;
};

/// Decides how streams and work are identified in a digest, so that states which differ only in names can get
/// the same digest.
class Naming {
 public:
  Naming() = default;
  virtual ~Naming() = default;
  Naming(const Naming&) = delete;
  Naming& operator=(const Naming&) = delete;

  [[nodiscard]] virtual std::uint64_t name_of_stream(Index stream) const = 0;
  virtual void add_work(Digest& digest, const Request& work) = 0;
};

/// Implemented by whatever drives the model. It makes the choices that the driver is free to make, and is
/// told what runs.
class Surroundings {
 public:
  Surroundings() = default;
  virtual ~Surroundings() = default;
  Surroundings(const Surroundings&) = delete;
  Surroundings& operator=(const Surroundings&) = delete;

  /// Returns a number below `options`, to pick one of several things that the driver could do.
  virtual Index choose(Index options) = 0;

  /// Called when a task of any kind begins. A kernel begins when its first block is on an SM.
  virtual void started(const Task& task) = 0;
  virtual void blocks_placed(const Task& task, const SmPool::Placement& sms, bool all_placed) = 0;
  virtual void finished(const Task& task) = 0;
};

/// Models the GPU's streams, hardware queues and SMs. It has no clock, and is a plain value that a search can
/// copy.
class Gpu {
 public:
  /// `start` takes a stream's next task out of its hardware queue. A callback takes a second `start`, in
  /// which a thread picks it up. `finish` ends the task, or one wave of a kernel's blocks.
  struct Transition {
    enum class Kind : std::uint8_t { start, finish };
    Kind kind = Kind::start;
    Index stream = no_index;
  };

  /// Where a stream's first work is in a hardware queue.
  struct QueuePosition {
    Index queue = no_index;
    std::uint64_t ahead = 0;
    std::uint64_t length = 0;
  };

  explicit Gpu(const Plan& plan);

  /// Takes in the streams that have been added to the plan.
  void grow() { streams_.resize(plan_->streams.size()); }

  /// Whether the launch queue and the staging memory can take this op's work now.
  [[nodiscard]] bool has_room(const Op& op) const;
  /// Returns how many hardware queues the driver could put this op's work in.
  [[nodiscard]] Index choices_for(const Op& op) const { return std::max<Index>(queues_for(op).size(), 1); }
  /// Queues work, for which has_room must be true. The work waits for `after`, and for whatever CUDA's stream
  /// ordering requires.
  Mark submit(const Request& request, Marks after, Surroundings& surroundings);
  /// Gives an idle stream one node of a running graph that the plan does not list. The graph has been through
  /// a hardware queue and has waited for its turn, so the node does neither.
  void submit_node(const Request& request);
  /// Makes all later work wait for all present work.
  void fence() { fence_ = all_work(); }

  /// The marks of a stream's first pending submission, and of its latest submission.
  [[nodiscard]] Mark front_of(Index stream) const { return {stream, streams_[stream].finished + 1}; }
  [[nodiscard]] Mark end_of(Index stream) const {
    return {stream, streams_[stream].finished + streams_[stream].pending.size()};
  }
  /// What a sync of the stream waits for.
  [[nodiscard]] Marks work_in(Index stream) const;
  [[nodiscard]] Marks all_work() const;
  [[nodiscard]] bool has_reached(Mark mark) const {
    return streams_[mark.stream].finished >= mark.submissions;
  }
  [[nodiscard]] bool has_reached(const Marks& marks) const;
  [[nodiscard]] bool is_idle() const { return busy_.empty(); }
  [[nodiscard]] std::uint64_t submissions() const { return submissions_; }

  [[nodiscard]] const auto& busy_streams() const { return busy_; }
  template <typename Visit>
  void for_each_pending(Visit visit) const {
    for (const Index stream : busy_) {
      Mark mark{stream, streams_[stream].finished};
      for (const Submission& submission : streams_[stream].pending) {
        ++mark.submissions;
        visit(submission.request, mark);
      }
    }
  }

  // These four require a stream that has pending work.
  [[nodiscard]] Task task_of(Index stream) const;
  [[nodiscard]] bool has_begun(Index stream) const { return streams_[stream].has_begun; }
  /// Whether the task is a callback that is ready, and that only a callback thread has yet to pick up.
  [[nodiscard]] bool awaits_thread(Index stream) const {
    const Stream& state = streams_[stream];
    return state.running && !state.has_begun && state.blocks_to_place == 0;
  }
  [[nodiscard]] std::uint64_t blocks_to_place(Index stream) const { return streams_[stream].blocks_to_place; }

  /// Lists the transitions that are possible now. Applying one of them may make the others impossible.
  void list_enabled(const Conditions& conditions, std::vector<Transition>& enabled) const;
  void apply(Transition transition, Surroundings& surroundings);

  // These add to a digest everything that can affect the future, and leave out counts of finished work.
  // Hardware queues are interchangeable, so their numbers are left out too.
  void add_stream(Digest& digest, Index stream, Naming& naming) const;
  void add_marks(Digest& digest, const Marks& marks, const Naming& naming) const;
  void add_shared(Digest& digest, const Naming& naming) const;
  /// Which blocks are on which SMs.
  void add_placement(Digest& digest, const Naming& naming) const;
  [[nodiscard]] QueuePosition queue_position_of(Index stream) const;
  /// Roughly the memory that a copy takes.
  [[nodiscard]] std::uint64_t bytes() const;

 private:
  /// A search copies many of these, so an empty one must not allocate.
  template <typename Item>
  using Fifo =
      boost::container::deque<Item, void, boost::container::deque_options_t<boost::container::block_size<8>>>;

  struct Submission {
    Request request;
    Marks after;
    /// The hardware queue that it is in, or no_index once it has left.
    Index queue = no_index;
    bool takes_callback_slot = false;
  };

  struct Stream {
    Fifo<Submission> pending;
    std::uint64_t finished = 0;
    std::uint64_t callback_slots = 0;
    /// For each kind of queue: the one that this stream is in, and how much of its work is there.
    std::array<Index, queue_kinds> queue{};
    std::array<std::uint64_t, queue_kinds> queued{};

    // The state of the first pending submission.
    Index node = 0;
    bool running = false;
    std::uint64_t blocks_to_place = 0;
    bool has_begun = false;
    SmPool::Placement resident;
  };

  /// First in, first out: work that cannot start holds up all that is behind it.
  struct HardwareQueue {
    QueueKind kind = QueueKind::compute;
    Fifo<Mark> work;
    std::uint64_t slots = 0;
  };

  using Queues = boost::container::static_vector<Index, most_connections>;

  [[nodiscard]] Queues queues_for(const Op& op) const;
  [[nodiscard]] bool must_wait_in(Index stream) const;
  [[nodiscard]] bool takes_callback_slot(const Op& op) const;
  [[nodiscard]] bool leads_its_queue(Index stream) const;
  /// Requires a stream that is in `candidates_`.
  [[nodiscard]] bool can_start(Index stream) const;
  [[nodiscard]] bool can_finish(Index stream, const Conditions& conditions) const;
  void update_candidacy(Index stream);
  void leave_queue(Index stream);
  void start(Index stream, Surroundings& surroundings);
  void finish(Index stream, Surroundings& surroundings);
  void place_blocks(Surroundings& surroundings);

  const Plan* plan_;
  std::vector<Stream> streams_;
  boost::container::flat_set<Index> busy_;
  /// The busy streams that might move next. It leaves out those that are behind another stream in a hardware
  /// queue or are waiting for an SM, of which there can be thousands. Call update_candidacy whenever that may
  /// have changed for a stream.
  boost::container::flat_set<Index> candidates_;
  std::vector<HardwareQueue> queues_;
  Marks fence_;
  Staging staging_;
  SmPool sms_;
  /// Streams whose kernel has blocks to place, by priority and then by age.
  std::vector<Index> placing_;
  std::uint64_t submissions_ = 0;
  std::uint64_t resident_kernels_ = 0;
  std::uint64_t running_callbacks_ = 0;
};

}  // namespace streamjam::model
