// Usage: contract [CASE]. It prints what CUDA answers in each case, or in one. Each case has a process of its
// own.

#include "contract_basics.cuh"
#include "contract_graphs.cuh"

int main(int count, char** arguments) {
  const Cases cases{
      {"devices", devices},
      {"streams", streams},
      {"default-streams", default_streams},
      {"ordered-memory-in-legacy-stream", ordered_memory_in_legacy_stream},
      {"events", events},
      {"launches", launches},
      {"allocations", allocations},
      {"pointers", pointers},
      {"copies", copies},
      {"symbols", symbols},
      {"host-functions", host_functions},
      {"faults", faults},
      {"resets", resets},
      {"forks", forks},
      {"driver-contexts", driver_contexts},
      {"driver-modules-and-values", driver_modules_and_values},
      {"captures", captures},
      {"global-capture", [] { calls_in_captures(cudaStreamCaptureModeGlobal, false); }},
      {"beside-global-capture", [] { calls_in_captures(cudaStreamCaptureModeGlobal, true); }},
      {"beside-local-capture", [] { calls_in_captures(cudaStreamCaptureModeThreadLocal, true); }},
      {"relaxed-capture", [] { calls_in_captures(cudaStreamCaptureModeRelaxed, false); }},
      {"broken-captures", broken_captures},
      {"built-graphs", built_graphs}};
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, run] : cases) {
    if (count > 1 && std::strcmp(name, arguments[1]) != 0) continue;
    std::printf("== %s\n", name);
    if (fork() == 0) {
      alarm(20);
      run();
      std::exit(0);
    }
    int status = 0;
    wait(&status);
    if (status != 0) std::printf("its process ended with status %d\n", status);
  }
}
