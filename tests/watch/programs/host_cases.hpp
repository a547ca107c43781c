#pragma once

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <map>
#include <string>
#include <thread>

// What the programs that need no CUDA share.
namespace host_cases {

/// Each case's name, and its function. That is told whether to be the healthy twin.
using Cases = std::map<std::string, void (*)(bool is_fixed)>;

/// Ends a hung process that nobody has killed. A forked child must call it again.
inline void limit_life() {
  alarm(60);
}

/// Lets threads meet without any wait that `watch` could take for a part of the hang.
class Meeting {
 public:
  explicit Meeting(int threads) : missing_(threads) {}

  void attend() {
    --missing_;
    while (missing_ > 0) usleep(1000);
  }

 private:
  std::atomic<int> missing_;
};

template <typename Body>
std::thread start(const char* name, Body body) {
  return std::thread([=] {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

/// Keeps the call before it from being a tail call, which would leave its line out of the stack.
inline void keep_frame() {
  asm volatile("");
}

/// Runs the case that the first argument names. A second argument asks for its twin.
inline int run_case(int count, char** arguments, const Cases& cases) {
  if (count < 2 || !cases.contains(arguments[1])) return 64;
  limit_life();
  cases.at(arguments[1])(count > 2);
  std::puts("done");
  return 0;
}

Cases hangs_in_locks();
Cases hangs_in_waits();
Cases cancellations();

}  // namespace host_cases
