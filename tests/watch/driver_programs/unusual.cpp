// Usage: unusual CASE. Legal things that few programs do, which must go the same way when they are watched.

#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <map>
#include <mutex>
#include <thread>

#include "tests/watch/driver_programs/support.hpp"

namespace {

using namespace std::chrono_literals;
using std::this_thread::sleep_for;

std::mutex outer;
std::mutex inner;

void run_on_a_stack_of(std::size_t bytes, void* (*body)(void*)) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, bytes);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, body, nullptr) == 0) pthread_join(thread, nullptr);
}

/// Long enough for a waiter to be journalled.
std::jthread hold_inner_a_while() {
  std::jthread holder([] {
    const std::scoped_lock lock(inner);
    sleep_for(400ms);
  });
  sleep_for(50ms);
  return holder;
}

void robust_mutex() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_t mutex;
  pthread_mutex_init(&mutex, &attributes);
  std::thread([&] { pthread_mutex_lock(&mutex); }).join();
  std::cout << pthread_mutex_lock(&mutex);
  pthread_mutex_unlock(&mutex);
  for (int round = 0; round < 3; ++round) std::cout << ' ' << pthread_mutex_lock(&mutex);
}

/// This thread waits for one mutex, while another holds the loader's lock and waits for this thread.
void loader_lock() {
  const auto holder = hold_inner_a_while();
  std::unique_lock lock(outer);
  const std::jthread walker([] {
    const auto take_outer = [](dl_phdr_info*, std::size_t, void*) {
      const std::scoped_lock taken(outer);
      return 1;
    };
    dl_iterate_phdr(take_outer, nullptr);
  });
  const std::scoped_lock also(inner);
  lock.unlock();
}

void signal_stack() {
  struct sigaction action{};
  action.sa_handler = [](int) { cuStreamSynchronize(nullptr); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR2, &action, nullptr);
  run_on_a_stack_of(256U << 10U, [](void*) -> void* {
    constexpr std::size_t bytes = 64U << 10U;
    const stack_t stack{mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
                        bytes};
    cuCtxSetCurrent(context);
    sigaltstack(&stack, nullptr);
    raise(SIGUSR2);
    return nullptr;
  });
}

void small_stack() {
  const auto holder = hold_inner_a_while();
  run_on_a_stack_of(static_cast<std::size_t>(PTHREAD_STACK_MIN), [](void*) -> void* {
    std::array<volatile char, 6000> used{};
    const std::scoped_lock lock(inner);
    used.back() = used.front();
    return nullptr;
  });
}

/// Its own sockets take the number of the one that leads to the watcher.
void closed_descriptors() {
  sleep_for(100ms);
  closefrom(3);
  std::array<std::array<int, 2>, 4> pairs{};
  for (auto& pair : pairs) {
    socketpair(AF_UNIX, SOCK_STREAM, 0, pair.data());
    for (const int end : pair) send(end, "hello", 5, 0);
  }
  sleep_for(700ms);
  std::array<char, 8> received{};
  for (const auto& pair : pairs) {
    for (const int end : pair) std::cout << recv(end, received.data(), received.size(), MSG_DONTWAIT);
  }
}

void many_callbacks() {
  for (int round = 0; round < 30; ++round)
    cuLaunchHostFunc(nullptr, [](void*) { sleep_for(100ms); }, nullptr);
  cuStreamSynchronize(nullptr);
}

void many_threads() {
  for (int round = 0; round < 1500; ++round) {
    std::thread([] {
      cuCtxSetCurrent(context);
      cuStreamSynchronize(nullptr);
    }).join();
  }
}

void own_mutex() {
  outer.lock();
  outer.lock();
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)()> cases{{"robust-mutex", robust_mutex},
                                                     {"loader-lock", loader_lock},
                                                     {"signal-stack", signal_stack},
                                                     {"small-stack", small_stack},
                                                     {"closed-descriptors", closed_descriptors},
                                                     {"many-callbacks", many_callbacks},
                                                     {"many-threads", many_threads},
                                                     {"own-mutex", own_mutex}};
  const auto chosen = cases.find(count > 1 ? arguments[1] : "");
  if (chosen == cases.end()) return 64;
  start_cuda();
  chosen->second();
  std::cout << "done\n";
}
