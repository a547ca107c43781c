#include "bench/bare_processes.hpp"

#include <pthread.h>

#include "bench/bare_loop.hpp"
#include "common/journal/records.hpp"
#include "host/process/start_process.hpp"

namespace streamjam::bench {

struct BareProcesses::Shared {
  /// All meet here three times a run: to set up, to start, and when they are done.
  pthread_barrier_t barrier;
  Stamp last_end;
};

BareProcesses::BareProcesses(const Plan& plan, std::uint64_t count)
    : memory_(SharedMemory::create(sizeof(Shared))),
      shared_(reinterpret_cast<Shared*>(memory_.bytes().data())) {
  pthread_barrierattr_t attributes;
  pthread_barrierattr_init(&attributes);
  pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_barrier_init(&shared_->barrier, &attributes, static_cast<unsigned>(count) + 1);
  const auto serve = [&] {
    while (true) {
      pthread_barrier_wait(&shared_->barrier);
      Stamp began = 0;
      const Duration elapsed = run_bare_loop(plan, [&] {
        pthread_barrier_wait(&shared_->barrier);
        began = stamp_now();
      });
      store_if_later(shared_->last_end, began + elapsed.count());
      pthread_barrier_wait(&shared_->barrier);
    }
  };
  while (children_.size() < count) children_.push_back(fork_process(serve));
}

BareProcesses::~BareProcesses() {
  for (const pid_t child : children_) kill_and_reap(child);
}

Duration BareProcesses::run() {
  pthread_barrier_wait(&shared_->barrier);
  pthread_barrier_wait(&shared_->barrier);
  const Stamp began = stamp_now();
  pthread_barrier_wait(&shared_->barrier);
  return Duration(load(shared_->last_end) - began);
}

}  // namespace streamjam::bench
