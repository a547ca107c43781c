#include "device/inject/driver/remapping.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include "device/inject/core/next.hpp"
#include "device/inject/core/threads.hpp"
#include "device/inject/gpu/process.hpp"

namespace streamjam::inject {
namespace {

const Rewrite& rewrite_of(const Target& target) {
  if (const Rewrite* known = target.rewrite) return *known;
  const KeepsErrno keeps_errno;
  auto made = std::make_unique<Rewrite>(active_remapper.load()->rewrite_for(target.symbol.data()));
  const Rewrite* earlier = nullptr;
  return *(target.rewrite.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier);
}

}  // namespace

void start_remapping(void* driver) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the driver has just read its own variables.
  const char* words = std::getenv(remapping_variable);
  if (words == nullptr) return;
  const auto remapping = parse_remapping(words);
  if (!remapping) report_problem(std::string(remapping_variable) + " names no mapping");
  if (!remapping || remapping->kind == Remapping::Kind::as_written) return;
  const auto find_hook = [driver](const std::string& symbol) {
    void* real = real_dlsym()(driver, symbol.c_str());
    dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
    return real != nullptr ? thunk_for(real, symbol) : nullptr;
  };
  // Never destroyed: other threads may call CUDA while the process exits.
  active_remapper = std::make_unique<Remapper>(*remapping, find_hook).release();
}

bool is_remapped(const Target& target) {
  return active_remapper != nullptr && rewrite_of(target).action != Rewrite::Action::none;
}

std::optional<CUresult> remap_call(Target*& target, std::span<std::uint64_t> arguments,
                                   CUlaunchConfig& room) {
  if (this_thread.is_inside || followed_process() == nullptr) return std::nullopt;
  this_thread.is_inside = true;
  Remapper::Outcome outcome;
  try {
    outcome = active_remapper.load()->apply(rewrite_of(*target), arguments, room);
  } catch (const std::bad_alloc&) {
    report_problem("it ran out of memory, and a call was not remapped");
  }
  this_thread.is_inside = false;
  if (is_thunk(outcome.instead)) target = &target_at(outcome.instead);
  return outcome.result;
}

}  // namespace streamjam::inject
