#include "device/inject/remap/stream_arguments.hpp"

#include <algorithm>
#include <array>
#include <string>

namespace streamjam::inject {
namespace {

/// By the argument's place. A name with no version stands for every version that is not listed itself.
/// cuStreamDestroy is left out, since it must end the program's own stream.
constexpr std::array<std::string_view, 9> functions_by_stream_argument{
    " cuLaunchHostFunc cuStreamAddCallback cuStreamAttachMemAsync cuStreamBatchMemOp cuStreamBeginCapture"
    " cuStreamBeginCaptureToGraph cuStreamBeginRecaptureToGraph cuStreamEndCapture cuStreamGetCaptureInfo"
    " cuStreamIsCapturing cuStreamQuery cuStreamSynchronize cuStreamUpdateCaptureDependencies"
    " cuStreamWaitEvent cuStreamWaitValue32 cuStreamWaitValue64 cuStreamWriteValue32 cuStreamWriteValue64 ",
    " cuEventRecord cuEventRecordWithFlags cuGraphLaunch cuGraphUpload cuMemFreeAsync cuMemcpy2DAsync"
    " cuMemcpy3DAsync cuMemcpy3DPeerAsync ",
    " cuGraphicsMapResources cuGraphicsUnmapResources cuMemAllocAsync cuMemMapArrayAsync ",
    " cuMemAllocFromPoolAsync cuMemPrefetchAsync cuMemcpy3DBatchAsync_v2 cuMemcpyAsync cuMemcpyDtoDAsync"
    " cuMemcpyDtoHAsync cuMemcpyHtoDAsync cuMemsetD8Async cuMemsetD16Async cuMemsetD32Async"
    " cuSignalExternalSemaphoresAsync cuWaitExternalSemaphoresAsync ",
    " cuMemBatchDecompressAsync cuMemDiscardBatchAsync cuMemPrefetchAsync_v2 cuMemcpy3DBatchAsync"
    " cuMemcpyAtoHAsync cuMemcpyHtoAAsync ",
    " cuMemcpyPeerAsync cuMemsetD2D8Async cuMemsetD2D16Async cuMemsetD2D32Async ",
    "",
    " cuMemDiscardAndPrefetchBatchAsync cuMemPrefetchBatchAsync cuMemcpyBatchAsync_v2 ",
    " cuLaunchKernel cuLaunchCooperativeKernel cuMemcpyBatchAsync "};

std::optional<std::uint8_t> place_listed_for(std::string_view name) {
  const std::string word = " " + std::string(name) + " ";
  const auto* const found = std::ranges::find_if(functions_by_stream_argument, [&](std::string_view names) {
    return names.find(word) != std::string_view::npos;
  });
  if (found == functions_by_stream_argument.end()) return std::nullopt;
  return static_cast<std::uint8_t>(found - functions_by_stream_argument.begin());
}

}  // namespace

std::optional<std::uint8_t> stream_argument_of(std::string_view symbol) {
  if (const auto place = place_listed_for(symbol)) return place;
  // Nothing is known of a later version's parameters.
  const bool is_known_version = symbol.ends_with("_v2") || symbol == "cuStreamGetCaptureInfo_v3";
  return is_known_version ? place_listed_for(symbol.substr(0, symbol.rfind('_'))) : std::nullopt;
}

}  // namespace streamjam::inject
