#include "device/inject/remap/substitutes.hpp"

#include "device/inject/core/threads.hpp"

namespace streamjam::inject {
namespace {

struct LatestSubstitute {
  unsigned long long context = 0;
  CUstream named = nullptr;
  CUstream substitute = nullptr;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local LatestSubstitute latest_substitute;

}  // namespace

CUstream Substitutes::find(CUstream named) {
  ContextId context = 0;
  get_context_id_(nullptr, &context);
  LatestSubstitute& latest = latest_substitute;
  if (latest.named == named && latest.context == context) return latest.substitute;

  const std::scoped_lock lock(mutex_);
  OfContext& known = contexts_[context];
  const std::pair key{named, this_thread.index};
  if (!known.by_stream_and_thread.contains(key)) {
    auto* const chosen = choose(known, named);
    if (chosen == nullptr) return named;
    known.by_stream_and_thread[key] = chosen;
  }
  latest = {context, named, known.by_stream_and_thread[key]};
  return latest.substitute;
}

CUstream Substitutes::choose(OfContext& known, CUstream named) {
  const auto& taken = known.by_stream_and_thread;
  if (remapping_.kind == Remapping::Kind::own_stream) {
    const auto user = taken.lower_bound({named, 0});
    return user != taken.end() && user->first.first == named ? make(CU_STREAM_NON_BLOCKING) : named;
  }
  // These streams are blocking, so that they stay in order with the copies that take no stream.
  CUstream& member = known.pool[taken.size() % remapping_.pool];
  if (member == nullptr) member = make(CU_STREAM_DEFAULT);
  return member;
}

CUstream Substitutes::make(unsigned flags) {
  CUstream made = nullptr;
  const bool was_inside = std::exchange(this_thread.is_inside, false);
  const CUresult result = create_(&made, flags);
  this_thread.is_inside = was_inside;
  return result == CUDA_SUCCESS ? made : nullptr;
}

}  // namespace streamjam::inject
