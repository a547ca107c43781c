#include "host/explore/races.hpp"

#include <algorithm>

#include "common/text/format.hpp"

namespace streamjam::explore {
namespace {

using OpList = std::vector<const Op*>;

template <typename Key>
bool differ_in(const OpList& ops, Key key) {
  return std::ranges::adjacent_find(ops, std::not_equal_to(), key) != ops.end();
}

/// The steps that have to do with one stream or one buffer.
struct Life {
  OpList all;
  OpList creators;
  OpList destroyers;
  OpList users;

  void add(const Op& op, OpKind creates, OpKind destroys) {
    all.push_back(&op);
    if (op.kind == creates) {
      creators.push_back(&op);
    } else {
      (op.kind == destroys ? destroyers : users).push_back(&op);
    }
  }
};

class OrderProofs {
 public:
  explicit OrderProofs(Precedence& precedence) : precedence_(precedence) {}

  /// Whether each read sees the write that it expects.
  bool orders_reads(Index buffer, const OpList& kernels) {
    const auto access_of = [&](const Op* kernel) {
      return *std::ranges::find(kernel->kernel.accesses, buffer, &Access::buffer);
    };
    return std::ranges::all_of(kernels, [&](const Op* reader) {
      const Access read = access_of(reader);
      // A kernel that also writes the buffer expects no more than its own earlier writes.
      if (read.check == Access::Check::none || read.writes) return true;
      return std::ranges::any_of(kernels, [&](const Op* writer) {
        return access_of(writer).writes && orders_read(*reader, *writer, read.check);
      });
    });
  }

  /// Whether each use comes after a creation has returned, and before the matching destruction begins.
  bool orders_calls(const Life& life, bool exists_at_start) {
    if (life.creators.size() != (exists_at_start ? 0 : 1) || life.destroyers.size() > 1) return false;
    const Op* creator = exists_at_start ? nullptr : life.creators.front();
    const Op* destroyer = life.destroyers.empty() ? nullptr : life.destroyers.front();
    const std::uint64_t lives = creator != nullptr ? creator->total : 1;
    if (destroyer != nullptr && (destroyer->total != lives || !follows(destroyer, creator) ||
                                 (lives > 1 && !follows(creator, destroyer, 1))))
      return false;
    return std::ranges::all_of(life.users, [&](const Op* user) {
      return user->total % lives == 0 && follows(user, creator) && follows(destroyer, user);
    });
  }

  /// The same for the moments at which streams get to the allocation, the kernels and the free.
  bool orders_work(const Life& life, bool exists_at_start) {
    // With no free between them, a kernel may be given the memory of a later allocation than its own.
    if (life.destroyers.empty() &&
        std::ranges::any_of(life.creators, [](const Op* alloc) { return alloc->total > 1; }))
      return false;
    return orders_calls(life, exists_at_start) && std::ranges::all_of(life.users, [&](const Op* kernel) {
             return (exists_at_start ||
                     precedence_.is_after({*kernel, ends}, {*life.creators.front(), ends})) &&
                    (life.destroyers.empty() ||
                     precedence_.is_after({*life.destroyers.front(), starts}, {*kernel, ends}));
           });
  }

 private:
  using enum Precedence::Phase;

  bool orders_read(const Op& reader, const Op& writer, Access::Check check) {
    if (writer.total < reader.total || !precedence_.is_after({reader, ends}, {writer, ends})) return false;
    return check == Access::Check::at_least ||
           (writer.total == reader.total &&
            (writer.total == 1 || precedence_.is_after({writer, ends}, {reader, ends}, 1)));
  }

  bool follows(const Op* later, const Op* earlier, std::uint64_t slack = 0) {
    return later == nullptr || earlier == nullptr ||
           precedence_.is_after({*later, begins}, {*earlier, returns}, slack);
  }

  Precedence& precedence_;
};

bool is_read_checked(Index buffer, const OpList& kernels) {
  return std::ranges::any_of(kernels, [&](const Op* kernel) {
    return std::ranges::find(kernel->kernel.accesses, buffer, &Access::buffer)->check != Access::Check::none;
  });
}

std::vector<Life> lives_of_buffers(const Plan& plan) {
  std::vector<Life> lives(plan.buffers.size());
  for (const Op& op : plan.ops) {
    if (row_of(op.kind).object == OpObject::buffer) lives[op.object].add(op, OpKind::alloc, OpKind::free);
    for (const Access& access : op.kernel.accesses) lives[access.buffer].add(op, OpKind::alloc, OpKind::free);
  }
  return lives;
}

std::vector<Life> lives_of_streams(const Plan& plan) {
  std::vector<Life> lives(plan.streams.size());
  for (const Plan::Thread& thread : plan.threads) {
    for (const Index id : plan.routines[thread.routine]) {
      const Op& op = plan.ops[id];
      if (op.stream != no_index && plan.streams[op.stream].created_or_destroyed)
        lives[op.stream].add(op, OpKind::create_stream, OpKind::destroy_stream);
    }
  }
  return lives;
}

}  // namespace

Races::Races(const Plan& plan, Precedence& precedence) : reads(plan.buffers.size()) {
  OrderProofs proofs(precedence);
  const auto buffers = lives_of_buffers(plan);
  for (Index index = 0; index < buffers.size(); ++index) {
    const Plan::Buffer& buffer = plan.buffers[index];
    const Life& life = buffers[index];
    reads[index] = differ_in(life.users, &Op::lane) && is_read_checked(index, life.users) &&
                   !proofs.orders_reads(index, life.users);
    if (reads[index]) example = text("the reads and writes of buffer {} may race", buffer.name);
    if (!buffer.allocated_or_freed) continue;
    const bool work_races = buffer.memory == Memory::stream_ordered && !life.users.empty() &&
                            differ_in(life.all, &Op::stream) &&
                            !proofs.orders_work(life, buffer.exists_at_start);
    stream_ordered_memory |= work_races;
    if (work_races ||
        (differ_in(life.all, &Op::thread) && !proofs.orders_calls(life, buffer.exists_at_start)))
      example = text("a use of buffer {} may race with its allocation or its free", buffer.name);
  }
  const auto streams = lives_of_streams(plan);
  for (Index index = 0; index < streams.size(); ++index) {
    const Plan::Stream& stream = plan.streams[index];
    if (differ_in(streams[index].all, &Op::thread) &&
        !proofs.orders_calls(streams[index], stream.exists_at_start))
      example = text("a use of stream {} may race with its creation or its destruction", stream.name);
  }
}

}  // namespace streamjam::explore
