// For each line of input it takes and releases a mutex that nobody else wants, many times, and prints the
// seconds that one such pair took.

#include <chrono>
#include <iostream>
#include <mutex>
#include <string>
#include <thread>

int main() {
  constexpr int pairs = 5'000'000;
  // glibc leaves out the atomic instructions for as long as a process has had only one thread.
  std::thread([] {}).join();
  std::mutex mutex;
  for (std::string line; std::getline(std::cin, line);) {
    const auto begin = std::chrono::steady_clock::now();
    for (int pair = 0; pair < pairs; ++pair) const std::scoped_lock lock(mutex);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - begin;
    std::cout << time.count() / pairs << '\n' << std::flush;
  }
}
