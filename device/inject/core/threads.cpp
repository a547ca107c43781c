#include "device/inject/core/threads.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <climits>

#include "device/inject/core/caches.hpp"

namespace streamjam::inject {
namespace {

constinit pthread_key_t end_key;
constinit std::atomic<void (*)(bool)> end_handler;

/// The key's value points into this, and so counts the rounds in which a thread's destructors have run.
/// The very last is left out: a sanitizer ends the thread then, and crashes at any lock that follows.
constexpr std::array<char, PTHREAD_DESTRUCTOR_ITERATIONS - 1> rounds{};

void end_thread(void* value) {
  // Other keys' destructors may still lock, wait or call CUDA, so the thread ends as late as it can.
  if (const char* round = static_cast<const char*>(value); round != &rounds.back()) {
    pthread_setspecific(end_key, round + 1);
    return;
  }
  if (this_thread.record == nullptr) return;
  this_thread.is_inside = true;
  ThreadRecord& record = *this_thread.record;
  prctl(PR_GET_NAME, record.name.data());
  const bool is_last = !record.is_helper && std::atomic_ref(caches->program_threads).fetch_sub(1) == 1;
  if (const auto handler = end_handler.load()) handler(is_last);
  this_thread = {.is_ignored = true};
  --std::atomic_ref(caches->live_threads);
  store(record.wait.since, 0);
  store(record.ended, stamp_now());
  store(record.id, 0);
}

bool holds_a_lock(const ThreadRecord& record) {
  return std::any_of(record.holds.begin(),
                     record.holds.begin() + std::min<Index>(record.held, record.holds.size()),
                     [](const Hold& hold) { return load(hold.object) != 0; });
}

bool take(ThreadRecord& record) {
  std::int32_t unused = 0;
  return std::atomic_ref(record.id).compare_exchange_strong(unused, ThreadRecord::starting);
}

/// The records of the latest threads to end are kept, since work that they queued may still be pending. So is
/// that of a thread that ended with a lock.
Id take_free_record() {
  constexpr std::uint32_t kept = 512;
  auto& threads = trace().threads;
  const Id size = threads.size();
  if (size > load(caches->live_threads) + kept || size == most_threads) {
    for (Id tries = 0; tries < size; ++tries) {
      const Id index = std::atomic_ref(caches->next_reused_thread)++ % size;
      ThreadRecord& record = threads.records[index];
      if (load(record.id) == 0 && (size == most_threads || !holds_a_lock(record)) && take(record))
        return index;
    }
  }
  for (Id index = threads.add(); index != no_id; index = threads.add()) {
    if (take(threads.records[index])) return index;
  }
  return no_id;
}

}  // namespace

void follow_thread_ends() {
  pthread_key_create(&end_key, end_thread);
}

void on_thread_end(void (*handler)(bool)) {
  end_handler = handler;
}

Id claim_thread_record(bool is_helper) {
  const Id index = take_free_record();
  if (index == no_id) {
    report_problem("it has more than 16,384 threads at once, and the others are not followed");
    return index;
  }
  ThreadRecord& record = trace().threads.records[index];
  record.is_helper = is_helper;
  record.handle = record.callback = record.seen = record.ended = 0;
  record.python_name = record.held = record.unlisted = 0;
  record.made_at = no_id;
  if (attached_gpu_trace != nullptr) store(gpu_trace().calls[index].count, 0);
  if (++std::atomic_ref(caches->live_threads) > 1) has_had_two_threads = true;
  if (!is_helper) ++std::atomic_ref(caches->program_threads);
  return index;
}

void adopt_thread_record(Id index) {
  ThreadRecord& record = trace().threads.records[index];
  this_thread.index = index;
  this_thread.record = &record;
  this_thread.phase = mix(stamp_now(), index);
  record.handle = pthread_self();
  prctl(PR_GET_NAME, record.name.data());
  store(record.id, gettid());
  pthread_setspecific(end_key, rounds.data());
}

void free_thread_record(Id index) {
  ThreadRecord& record = trace().threads.records[index];
  if (!record.is_helper) --std::atomic_ref(caches->program_threads);
  --std::atomic_ref(caches->live_threads);
  store(record.id, 0);
}

Id index_of_thread(std::uint64_t handle) {
  if (thread_record() == nullptr || handle == 0) return no_id;
  if (this_thread.record->handle == handle) return this_thread.index;
  for (Id index = 0; index < trace().threads.size(); ++index) {
    const ThreadRecord& record = trace().threads.records[index];
    if (load(record.id) > 0 && record.handle == handle) return index;
  }
  return no_id;
}

// The C library gives the handle of a joined thread to a new one, so earlier threads may have had it too.
Id index_of_joined(std::uint64_t handle) {
  Id found = no_id;
  Stamp latest = 0;
  for (Id index = 0; index < trace().threads.size(); ++index) {
    const ThreadRecord& record = trace().threads.records[index];
    const Stamp ended = load(record.ended);
    if (load(record.handle) != handle || ended <= latest) continue;
    found = index;
    latest = ended;
  }
  return found;
}

ThreadRecord* first_thread_record() {
  if (this_thread.is_ignored || attached_trace == nullptr) return nullptr;
  const KeepsErrno keeps_errno;
  // A signal's handler that comes now must not claim a second record.
  this_thread.is_ignored = true;
  const Id index = claim_thread_record(false);
  if (index == no_id) return nullptr;
  adopt_thread_record(index);
  this_thread.is_ignored = false;
  return this_thread.record;
}

}  // namespace streamjam::inject
