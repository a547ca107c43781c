// The calls that queue work other than copies and memsets.

#include <span>

#include "device/stand_in/driver/actions.hpp"
#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/captures.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam;
using namespace streamjam::stand_in;

namespace {

/// `make` gives the work. It is told the stream.
template <typename Make>
CUresult queue_in(CUstream handle, const Make& make) {
  return gpu_call([&] {
    const auto stream = stream_for(handle);
    enqueue(*stream, make(*stream));
  });
}

/// Most attributes only tune a kernel. One that lets it start early is taken to have no effect, as CUDA
/// allows.
CUresult launch_with(const CUlaunchConfig& launch, CUfunction function, void** arguments, void** extra,
                     bool is_cooperative) {
  return queue_in(launch.hStream, [&](const Stream& stream) {
    // CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT, from CUDA 12.3.
    constexpr unsigned completion_event = 12;
    for (const CUlaunchAttribute& attribute : std::span(launch.attrs, launch.numAttrs)) {
      if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT ||
          static_cast<unsigned>(attribute.id) == completion_event)
        refuse_as_not_modelled("an event among the attributes of a launch");
      is_cooperative |= attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE && attribute.value.cooperative != 0;
    }
    Launch made = launch_of(*stream.context, function, launch, arguments, extra);
    const DeviceLimits& gpu = stream.context->rules().profile().device;
    require(!is_cooperative || made.shape.grid <= gpu.sms * SmPool::blocks_per_sm(gpu, made.shape),
            CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
    return made;
  });
}

CUresult wait_for_value(CUstream handle, CUdeviceptr address, std::uint64_t bytes, std::uint64_t value,
                        unsigned flags) {
  return queue_in(handle, [&](const Stream& /*stream*/) {
    const unsigned comparison = flags & ~unsigned{CU_STREAM_WAIT_VALUE_FLUSH};
    require(comparison <= CU_STREAM_WAIT_VALUE_NOR);
    return AwaitValue{word_at(address, bytes), value, comparison};
  });
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-identifier-naming): they are
// CUDA's.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CUstream stream, void** arguments, void** extra) {
  return launch_with({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream}, function, arguments,
                     extra, false);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                                   CUstream stream, void** arguments) {
  return launch_with({grid_x, grid_y, grid_z, block_x, block_y, block_z, shared, stream}, function, arguments,
                     nullptr, true);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* launch, CUfunction function, void** arguments, void** extra) {
  return launch != nullptr ? launch_with(*launch, function, arguments, extra, false)
                           : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchHostFunc(CUstream handle, CUhostFn function, void* argument) {
  return queue_in(handle, [&](const Stream& /*stream*/) { return host_call_of({function, argument}); });
}

CUresult cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* argument, unsigned flags) {
  return queue_in(handle, [&](const Stream& stream) {
    require(callback != nullptr && flags == 0);
    if (stream.capture) spoil(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    return HostCall{.argument = argument, .callback = callback, .stream = handle};
  });
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return gpu_call([&] {
    require(flags <= CU_EVENT_RECORD_EXTERNAL);
    record(machine().events.at(event), *stream_for(stream), flags == CU_EVENT_RECORD_EXTERNAL);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return cuEventRecordWithFlags(event, stream, 0);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return gpu_call([&] {
    require(flags <= CU_EVENT_WAIT_EXTERNAL);
    await(stream_for(stream), machine().events.at(event), flags == CU_EVENT_WAIT_EXTERNAL);
  });
}

CUresult cuStreamWaitValue32(CUstream stream, CUdeviceptr address, cuuint32_t value, unsigned flags) {
  return wait_for_value(stream, address, sizeof value, value, flags);
}

CUresult cuStreamWaitValue64(CUstream stream, CUdeviceptr address, cuuint64_t value, unsigned flags) {
  return wait_for_value(stream, address, sizeof value, value, flags);
}

CUresult cuStreamWriteValue32(CUstream handle, CUdeviceptr address, cuuint32_t value, unsigned /*flags*/) {
  return queue_in(
      handle, [&](const Stream& /*stream*/) { return WriteValue{word_at(address, sizeof value), value}; });
}

CUresult cuStreamWriteValue64(CUstream handle, CUdeviceptr address, cuuint64_t value, unsigned /*flags*/) {
  return queue_in(
      handle, [&](const Stream& /*stream*/) { return WriteValue{word_at(address, sizeof value), value}; });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return gpu_call([&] { launch_graph(*machine().executables.at(executable), *stream_for(stream)); });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return gpu_call([&] { require(machine().executables.at(executable) && stream_for(stream)); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* made, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* options) {
  if (options == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult result = cuGraphInstantiateWithFlags(made, graph, options->flags);
  options->result_out =
      result == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  options->hErrNode_out = nullptr;
  return result;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-identifier-naming)
