#include "device/inject/threads.hpp"

#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace streamjam::inject {
namespace {

pthread_key_t end_key;
void (*end_handler)();
std::atomic<Id> next_reused;

void end_thread(void* /*value*/) {
  if (attached_journal == nullptr) return;
  this_thread.is_inside = true;
  if (end_handler != nullptr) end_handler();
  ThreadRecord& record = journal().threads.records[this_thread.index];
  prctl(PR_GET_NAME, record.name.data());
  store(record.id, 0);
  // Another key's destructor may yet call CUDA, and then the thread gets a new record.
  this_thread = {};
}

/// Early, since a thread must allocate to use any but the first keys.
[[gnu::constructor]] void create_key() {
  pthread_key_create(&end_key, end_thread);
}

/// An ended thread's record is taken last of all, since work that it queued may still be pending.
Id claim_record(std::int32_t id) {
  auto& threads = journal().threads;
  for (std::size_t tries = 0; tries < threads.records.size(); ++tries) {
    Id index = threads.add();
    if (index == no_id) index = static_cast<Id>(next_reused++ % threads.records.size());
    std::int32_t unused = 0;
    if (std::atomic_ref(threads.records[index].id).compare_exchange_strong(unused, id)) return index;
  }
  return no_id;
}

}  // namespace

void on_thread_end(void (*handler)()) {
  end_handler = handler;
}

ThreadRecord* thread_record() {
  if (this_thread.is_ignored) return nullptr;
  if (this_thread.index != no_id) return &journal().threads.records[this_thread.index];
  this_thread.index = claim_record(gettid());
  if (this_thread.index == no_id) {
    this_thread.is_ignored = true;
    report_problem("it has more than 2,048 threads at once, and the others are not followed");
    return nullptr;
  }
  ThreadRecord& record = journal().threads.records[this_thread.index];
  store(record.calls.count, 0);
  prctl(PR_GET_NAME, record.name.data());
  pthread_setspecific(end_key, &record);
  return &record;
}

}  // namespace streamjam::inject
