// Usage: stacks MODE. The tests find a line by the comment at its end.

#include <array>
#include <csignal>
#include <functional>
#include <future>
#include <mutex>
#include <string>
#include <thread>

#include "tests/symbols/programs/print_stack.hpp"

// NOLINTBEGIN(misc-use-internal-linkage): the compiler must not change or rename what the tests look for.
namespace app {

// A write to this after a call keeps that from being a tail call.
volatile int steps = 0;

namespace {

struct Queue {
  [[gnu::always_inline]] static void drain() {
    print_stack();  // drain
    steps = 1;
  }
};

[[gnu::noinline]] void serve() {
  Queue::drain();  // serve
  steps = 2;
}

}  // namespace

[[gnu::noinline]] void in_thread() {
  const std::function<void()> job = [] {
    print_stack();  // job
    steps = 3;
  };
  std::thread(job).join();
}

[[gnu::noinline]] void in_future() {
  std::async(std::launch::deferred, [] {
    print_stack();
    steps = 4;
  }).get();  // get
}

[[gnu::noinline]] void last_hop() {
  print_stack();  // last hop
}

[[gnu::noinline]] void first_hop() {
  steps = 5;
  last_hop();  // first hop
}

[[gnu::noinline]] void either_hop() {
  if (steps == 0) {
    first_hop();
  } else {
    last_hop();
  }
}

void on_signal(int /*number*/) {  // on_signal
  print_stack();
  steps = 6;
}

[[gnu::noinline]] void print_callbacks() {
  void (*const lambda)(void*) = [](void*) { steps = 7; };  // callback
  print_address(reinterpret_cast<void*>(lambda));
  print_address(reinterpret_cast<void*>(on_signal));
}

struct Shard {
  long uses = 0;
  std::mutex m;
};
struct Pool : Shard {
  std::array<Shard, 3> shards;
};
Pool pool;

[[gnu::noinline]] void print_variables() {
  static std::mutex guard;
  print_address(&pool.m);
  print_address(&pool.shards[2].m);
  print_address(&guard);
}

}  // namespace app

// Stands for an interpreter that is linked into a program, and calls the program's function between two
// entries.
void extension();
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): It is CPython's name.
extern "C" [[gnu::noinline]] void _PyEval_EvalFrameDefault(void (*function)()) {
  function();
  app::steps = 8;
}
[[gnu::noinline]] void extension() {
  _PyEval_EvalFrameDefault(app::serve);
  app::steps = 9;
}

// NOLINTEND(misc-use-internal-linkage)

int main(int count, char** words) {
  const std::string mode = count > 1 ? words[1] : "";
  if (mode == "inlined") app::serve();  // main
  if (mode == "thread") app::in_thread();
  if (mode == "future") app::in_future();
  if (mode == "tail") app::first_hop();
  if (mode == "either") app::either_hop();
  if (mode == "signal" && std::signal(SIGUSR1, app::on_signal) != SIG_ERR) std::raise(SIGUSR1);
  if (mode == "callbacks") app::print_callbacks();
  if (mode == "variables") app::print_variables();
  if (mode == "python") _PyEval_EvalFrameDefault(extension);
  return 0;
}
