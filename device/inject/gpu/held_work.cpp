#include "device/inject/gpu/held_work.hpp"

#include <pthread.h>

#include <csignal>
#include <span>

namespace streamjam::inject {
namespace {

/// Each is used once.
struct Gate {
  std::uint32_t is_open;
  Steering::Hold* hold;
};

constexpr std::size_t page_size = 4096;
alignas(page_size) constinit std::array<Gate, page_size / sizeof(Gate)> gates{};
constinit std::atomic<std::size_t> gates_used;
constinit std::atomic<bool> has_prepared;

void* open_when_hold_ends(void* given) {
  auto* gate = static_cast<Gate*>(given);
  serve(*gate->hold);
  store(gate->is_open, 1);
  return nullptr;
}

}  // namespace

void prepare_to_hold_work() {
  if (steering == nullptr || has_prepared.load(std::memory_order_relaxed)) return;
  CUcontext context = nullptr;
  if (real_driver.get_context(&context) != CUDA_SUCCESS || context == nullptr || has_prepared.exchange(true))
    return;
  if (std::ranges::any_of(std::span(steering->holds.records).first(steering->holds.size()),
                          &Steering::Hold::holds_what_starts))
    real_driver.register_memory(gates.data(), sizeof gates,
                                CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
}

void hold_work(Steering::Hold& hold, CUstream stream) {
  const std::size_t index = gates_used++;
  CUdeviceptr word = 0;
  if (index >= gates.size() ||
      real_driver.get_device_pointer(&word, &gates[index].is_open, 0) != CUDA_SUCCESS)
    return;
  Gate& gate = gates[index];
  gate.hold = &hold;
  // The thread comes first, so that no gate is ever left shut. It must take none of the program's signals.
  sigset_t all;
  sigfillset(&all);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setsigmask_np(&attributes, &all);
  pthread_t opener{};
  if (pthread_create(&opener, &attributes, open_when_hold_ends, &gate) == 0 &&
      real_driver.wait_for_value(stream, word, 1, CU_STREAM_WAIT_VALUE_GEQ) != CUDA_SUCCESS)
    report_problem("the driver refused cuStreamWaitValue32, so work on the GPU was not held back");
  pthread_attr_destroy(&attributes);
}

}  // namespace streamjam::inject
