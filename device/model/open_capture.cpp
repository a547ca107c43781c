#include "device/model/open_capture.hpp"

namespace streamjam::model {

OpenCapture OpenCapture::begun_by(const Plan& plan, const Op& begin) {
  return {begin.thread, begin.stream, plan.graphs[begin.object].capture};
}

std::optional<DriverError> OpenCapture::error_for(const Plan& plan, const Op& op, Call call) const {
  const bool forbids_unsafe_calls =
      mode == Capture::global || (mode == Capture::thread_local_mode && thread == op.thread);
  const bool inspects_stream = op.kind == OpKind::sync_stream || op.kind == OpKind::query;
  if (op.kind == OpKind::sync_device || (inspects_stream && op.stream == stream) ||
      (forbids_unsafe_calls && plan.rules.of(call).unsafe_in_capture))
    return DriverError("cudaErrorStreamCaptureUnsupported",
                       "operation not permitted when stream is capturing");
  if (op.stream == Plan::legacy_stream && stream != no_index &&
      Rules::legacy_orders(StreamKind::legacy, plan.streams[stream].traits.kind))
    return DriverError("cudaErrorStreamCaptureImplicit",
                       "operation would make the legacy stream depend on a capturing blocking stream");
  return std::nullopt;
}

}  // namespace streamjam::model
