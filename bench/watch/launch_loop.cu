// Usage: launch_loop THREADS KERNEL_MICROSECONDS LAUNCHES_EACH
// For each line of input it makes those launches, in chains of 100 with a stream for each thread, and prints
// the seconds that they took and the KiB that the process then has in memory.

#include <fstream>
#include <iostream>
#include <vector>

#include "tests/watch/programs/support.cuh"

namespace {

long resident_kib() {
  std::ifstream status("/proc/self/status");
  long size = 0;
  for (std::string word; status >> word;) {
    if (word == "VmRSS:") status >> size;
  }
  return size;
}

void launch(cudaStream_t stream, unsigned long long time, long launches) {
  for (long done = 0; done < launches; done += 100) {
    for (int link = 0; link < 100; ++link) {
      if (time == 0) {
        stage<<<1, 32, 0, stream>>>();
      } else {
        take<<<1, 32, 0, stream>>>(time);
      }
    }
    CHECK(cudaStreamSynchronize(stream));
  }
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) return 64;
  new_flag();
  std::vector<cudaStream_t> streams(std::stoul(arguments[1]));
  for (auto& stream : streams) stream = new_stream();
  for (std::string line; std::getline(std::cin, line);) {
    const auto begin = std::chrono::steady_clock::now();
    std::vector<std::thread> threads;
    for (cudaStream_t stream : streams)
      threads.emplace_back(launch, stream, std::stoull(arguments[2]) * 1000, std::stol(arguments[3]));
    for (auto& thread : threads) thread.join();
    std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count() << ' '
              << resident_kib() << std::endl;
  }
}
