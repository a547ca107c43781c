// The machine's clock, and the threads that wait on it.

#include "device/stand_in/machine/machine.hpp"

#include <algorithm>
#include <csignal>

#include "device/stand_in/machine/notes.hpp"

namespace streamjam::stand_in {
namespace {

using namespace std::chrono_literals;

/// How often the model looks at the words that work waits for.
constexpr Duration poll_interval = 200us;
/// A caller spins for a wait that is shorter than this, as it would in the real driver.
constexpr Duration longest_spin = 200us;
constexpr Duration shortest_sleep = 50us;
constexpr Duration note_interval = 20ms;

}  // namespace

void Machine::perform(Context& context, const std::shared_ptr<Work>& call) {
  ++calls_;
  context.enter(call);
  Waiter waiter{.context = &context, .call = call.get(), .is_done = context.advance(*call)};
  if (!waiter.is_done) {
    block(waiter);
  } else if (queues_work(call->kind)) {
    settle();
    wake_timekeeper();
  }
}

void Machine::await(Context& context, const Moment& moment) {
  Waiter waiter{.context = &context, .moment = &moment};
  if (!moment.has_come) block(waiter);
}

void Machine::block(Waiter& waiter) {
  waiters_.push_back(&waiter);
  catch_up();
  for (const auto until = now + longest_spin; !waiter.is_done && next_ != nullptr && next_->due < until;) {
    const auto due = next_->due;
    lock.unlock();
    while (Clock::now() < due) {
    }
    lock.lock();
    catch_up();
  }
  wake_timekeeper();
  while (!waiter.is_done) waiter.bell.wait(lock);
}

// Work that the host has released since the last look goes on now. Work that was due earlier counts as having
// ended at that time.
void Machine::catch_up() {
  const auto present = Clock::now();
  now = present;
  settle();
  while (next_ != nullptr && next_->due <= present) {
    now = next_->due;
    next_context_->end(*next_);
    settle();
  }
  now = present;
}

/// Makes every change that takes no time, and finds the work that will end first.
void Machine::settle() {
  do {
    has_changed = false;
    next_ = nullptr;
    for (Context& context : contexts_) {
      Work* first = context.is_idle() ? nullptr : context.settle();
      if (first == nullptr || (next_ != nullptr && next_->due <= first->due)) continue;
      next_ = first;
      next_context_ = &context;
    }
  } while (release_waiters() || has_changed);
}

/// Returns whether that changed anything. It stops at the first call that does, since the work that this has
/// queued may start before the next call goes on.
bool Machine::release_waiters() {
  for (auto place = waiters_.begin(); place != waiters_.end(); ++place) {
    Waiter& waiter = **place;
    if (waiter.call != nullptr && !waiter.context->can_advance(*waiter.call)) continue;
    if (waiter.call == nullptr && !waiter.moment->has_come && waiter.context->fault == CUDA_SUCCESS) continue;
    if (waiter.call == nullptr || waiter.context->advance(*waiter.call)) {
      waiter.is_done = true;
      waiter.bell.ring();
      waiters_.erase(place);
    }
    return true;
  }
  return false;
}

/// The new thread takes none of the program's signals.
template <auto Body>
void Machine::start_thread(const char* name) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGURG}) sigdelset(&all, fault);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const auto run = [](void*) -> void* {
    machine().lock.lock();
    (machine().*Body)();
    return nullptr;
  };
  const int error = pthread_create(&thread, nullptr, run, nullptr);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error != 0) give_up(NoteKind::not_modelled, "a process that has no room for the driver's threads");
  pthread_setname_np(thread, name);
  pthread_detach(thread);
}

/// A timekeeper that is about to wake anyway is left asleep, so that a launch needs no system call.
void Machine::wake_timekeeper() {
  if (!std::exchange(has_timekeeper_, true)) start_thread<&Machine::keep_time>("cuda-model");
  if (timekeeper_wakes_ <= now + poll_interval) return;
  timekeeper_wakes_ = now;
  timekeeper_.ring();
}

void Machine::keep_time() {
  for (std::uint64_t calls_seen = 0;; timekeeper_.wait(lock, timekeeper_wakes_)) {
    catch_up();
    note_running_kernels();
    const auto is_busy = [](const Context& context) { return !context.is_idle(); };
    timekeeper_wakes_ = Clock::time_point::max();
    if (!noted_kernels_.empty() || std::ranges::any_of(contexts_, is_busy))
      timekeeper_wakes_ = now + note_interval;
    if (std::exchange(calls_seen, calls_) != calls_ ||
        std::ranges::any_of(contexts_, &Context::watches_memory))
      timekeeper_wakes_ = now + poll_interval;
    if (next_ != nullptr)
      timekeeper_wakes_ = std::min(timekeeper_wakes_, std::max(next_->due, now + shortest_sleep));
  }
}

void Machine::note_running_kernels() {
  if (now < next_note_) return;
  next_note_ = now + note_interval;
  std::string fields;
  for (const Context& context : contexts_) context.list_running_kernels(fields);
  if (fields != std::exchange(noted_kernels_, fields)) note(NoteKind::running, fields);
}

void Machine::run_on_host(Context& context, std::shared_ptr<Work> work) {
  host_functions_.emplace_back(&context, std::move(work));
  if (host_functions_.size() > idle_host_threads_) {
    ++idle_host_threads_;
    start_thread<&Machine::serve_host_functions>("cuda-EvtHandlr");
  }
  host_functions_ready_.ring();
}

void Machine::serve_host_functions() {
  this_thread().is_in_host_function = true;
  while (true) {
    while (host_functions_.empty()) host_functions_ready_.wait(lock);
    const auto [context, work] = std::move(host_functions_.front());
    host_functions_.pop_front();
    --idle_host_threads_;
    const HostCall call = std::get<HostCall>(work->action);
    const CUresult status = context->fault;
    this_thread().contexts = {context};
    lock.unlock();
    call.callback != nullptr ? call.callback(call.stream, status, call.argument)
                             : call.function(call.argument);
    lock.lock();
    ++idle_host_threads_;
    work->has_returned = true;
    catch_up();
    wake_timekeeper();
  }
}

}  // namespace streamjam::stand_in
