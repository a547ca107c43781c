#include "device/cuda/streams.hpp"

namespace streamjam::cuda {
namespace {

bool is_explicit(const Plan::Stream& stream) {
  return stream.traits.kind == StreamKind::blocking || stream.traits.kind == StreamKind::non_blocking;
}

}  // namespace

Streams::Streams(const Plan& plan, int device)
    : plan_(plan),
      handles_(plan.streams.size()),
      handovers_(plan.streams.size()),
      green_contexts_(device),
      abandoned_(plan.streams.size()) {
  for (Index index = 0; index < plan.streams.size(); ++index) {
    const Plan::Stream& stream = plan.streams[index];
    if (stream.created_or_destroyed) handovers_[index] = make_event();
    if (!is_explicit(stream)) {
      handles_[index] = stream.traits.kind == StreamKind::legacy ? cudaStreamLegacy : cudaStreamPerThread;
    } else if (stream.green) {
      handles_[index] = green_contexts_.make_stream(stream.traits);
    } else if (stream.exists_at_start) {
      create(index);
    }
  }
}

Streams::~Streams() {
  for (Index index = 0; index < handles_.size(); ++index) {
    if (is_explicit(plan_.streams[index]) && handles_[index] != nullptr) cudaStreamDestroy(handles_[index]);
  }
}

void Streams::create(Index stream) {
  const StreamTraits& traits = plan_.streams[stream].traits;
  cudaStream_t handle = nullptr;
  const unsigned flags = traits.kind == StreamKind::non_blocking ? cudaStreamNonBlocking : cudaStreamDefault;
  check(cudaStreamCreateWithPriority(&handle, flags, traits.priority), "cudaStreamCreateWithPriority");
  if (cudaEvent_t handover = handovers_[stream].get()) {
    if (cudaStream_t previous = handles_[stream]) {
      check(cudaEventRecord(handover, previous));
      abandoned_[stream].emplace_back(previous);
    }
    check(cudaStreamWaitEvent(handle, handover));
  }
  handles_[stream] = handle;
}

void Streams::destroy(Index stream) {
  cudaStream_t handle = handles_[stream].exchange(nullptr);
  check(cudaEventRecord(handovers_[stream].get(), handle));
  check(cudaStreamDestroy(handle));
}

void Streams::synchronize_green() const {
  for (Index index = 0; index < handles_.size(); ++index) {
    if (!plan_.streams[index].green) continue;
    cudaStream_t handle = handles_[index];
    check(handle != nullptr ? cudaStreamSynchronize(handle) : cudaEventSynchronize(handovers_[index].get()));
  }
}

}  // namespace streamjam::cuda
