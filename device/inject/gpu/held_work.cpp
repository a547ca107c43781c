#include "device/inject/gpu/held_work.hpp"

#include <pthread.h>

#include <csignal>
#include <span>
#include <string>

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

CUresult register_gates() {
  const CUresult result = real_driver.register_memory(
      gates.data(), sizeof gates, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
  return result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED ? CUDA_SUCCESS : result;
}

/// A reset of the device ends the registration, so that may have to be made again.
CUresult find_on_gpu(Gate& gate, CUdeviceptr& word) {
  const auto find = [&] { return real_driver.get_device_pointer(&word, &gate.is_open, 0); };
  if (find() == CUDA_SUCCESS) return CUDA_SUCCESS;
  const CUresult result = register_gates();
  return result == CUDA_SUCCESS ? find() : result;
}

/// Returns whether the call succeeded.
bool check(CUresult result) {
  if (result != CUDA_SUCCESS)
    report_problem(std::string("work on the GPU could not be held back: ") + real_driver.name_of(result));
  return result == CUDA_SUCCESS;
}

}  // namespace

void prepare_to_hold_work() {
  if (steering == nullptr || has_prepared.load(std::memory_order_relaxed)) return;
  // The runtime makes the primary context current before that is ready, so a first attempt may fail.
  if (std::ranges::none_of(std::span(steering->holds.records).first(steering->holds.size()),
                           &Steering::Hold::holds_what_starts) ||
      register_gates() == CUDA_SUCCESS)
    has_prepared = true;
}

void hold_work(Steering::Hold& hold, CUstream stream) {
  const std::size_t index = gates_used++;
  CUdeviceptr word = 0;
  if (index >= gates.size() || !check(find_on_gpu(gates[index], word))) return;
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
  if (pthread_create(&opener, &attributes, open_when_hold_ends, &gate) == 0)
    check(real_driver.wait_for_value(stream, word, 1, CU_STREAM_WAIT_VALUE_GEQ));
  pthread_attr_destroy(&attributes);
}

}  // namespace streamjam::inject
