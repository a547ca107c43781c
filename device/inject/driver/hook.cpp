// Where the thunks lead.

#include <dlfcn.h>

#include <bit>

#include "device/inject/driver/lookup.hpp"
#include "device/inject/driver/modules.hpp"
#include "device/inject/driver/remapping.hpp"
#include "device/inject/driver/start.hpp"
#include "device/inject/driver/thunks.hpp"
#include "device/inject/gpu/refusals.hpp"
#include "device/inject/handlers/handlers.hpp"

namespace streamjam::inject {
namespace {

using Word = std::uint64_t;
/// No function of the driver takes more. Those that a function does not take hold whatever was there.
using Words = std::array<Word, 20>;

/// Finds what an exported thunk leads to. It stays null if no driver has the function.
[[gnu::noinline, gnu::cold]] void bind_export(std::size_t thunk, const void* caller) {
  const KeepsErrno keeps_errno;
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  if (void* real = find_hidden_definition(exported_name(thunk), caller)) {
    // This keeps the driver loaded.
    driver_at(real);
    target_of(thunk).lead_to(real, exported_name(thunk));
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
  this_thread.is_inside = was_inside;
}

[[gnu::noinline, gnu::cold]] const DriverFunction* describe(Target& target) {
  auto made = std::make_unique<DriverFunction>(describe_function(target.symbol.data()));
  if (made->is_tiny && !is_remapped(target)) use_tiny_hook(target);
  const DriverFunction* earlier = nullptr;
  return target.function.compare_exchange_strong(earlier, made.get()) ? made.release() : earlier;
}

bool has_name(const Target& target, std::string_view start) {
  return std::string_view(target.symbol.data(), start.size()) == start;
}

/// One call of the driver, from before the real function is called until after it has returned.
class HookedCall {
 public:
  HookedCall(Target& target, Words& words) : target_(target), words_(words) {
    if (was_inside_) return;
    try {
      enter();
    } catch (const std::exception&) {
      give_up_on_this_thread();
    }
  }
  HookedCall(const HookedCall&) = delete;
  HookedCall& operator=(const HookedCall&) = delete;

  /// It also runs if the thread is cancelled inside the driver.
  [[gnu::always_inline]] ~HookedCall() {
    try {
      if (caller_ == nullptr) {
        leave_without_entry();
      } else if (this_thread.caller == caller_) {
        caller_->leave(result, arguments());
      }
    } catch (const std::exception&) {
      give_up_on_this_thread();
    }
    this_thread.is_inside = was_inside_;
  }

  CUresult result = CUDA_ERROR_UNKNOWN;

 private:
  [[nodiscard]] Arguments arguments() const { return {reinterpret_cast<std::byte*>(words_.data())}; }

  void enter() {
    if (!hooks_follow_calls) {
      if (!hooks_are_used) note_use_of_hooks();
      // The driver may have been initialized by a way that the hooks do not see.
      if (!has_name(target_, "cuInit") && !has_name(target_, "cuGet")) start_if_initialized(target_.real);
      if (!hooks_follow_calls) return;
    }
    if (attached_gpu_trace.load(std::memory_order_relaxed) == nullptr) return;
    const DriverFunction* function = target_.function;
    if (function == nullptr) function = describe(target_);
    if (function->only_informs) return;
    Caller* caller = this_caller();
    const auto kernel = function->handler.asks_about;
    if (caller == nullptr ||
        (kernel && caller->has_asked_about(std::bit_cast<const void*>(words_[*kernel]), function->handler)))
      return;
    caller->enter(*function, arguments());
    caller_ = caller;
  }

  void leave_without_entry() const {
    if (result != CUDA_SUCCESS) {
      if (!was_inside_) note_refusal(target_.name.data(), result);
    } else if (has_name(target_, "cuGetProcAddress")) {
      auto* const found = std::bit_cast<void**>(words_[1]);
      if (*found != nullptr) *found = thunk_for_entry_point(*found, std::bit_cast<const char*>(words_[0]));
      dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
    } else if (has_name(target_, "cuInit") && !was_inside_) {
      start_if_initialized(target_.real);
    }
  }

  Target& target_;
  Words& words_;
  bool was_inside_ = std::exchange(this_thread.is_inside, true);
  Caller* caller_ = nullptr;
};

}  // namespace

/// Does what streamjam_hook would for a function that is_tiny, in a fraction of the time.
extern "C" [[gnu::used, gnu::hot]] Word streamjam_tiny_hook(Word w0, Word w1, Word w2, const Target& target) {
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  const Word returned = reinterpret_cast<Word (*)(Word, Word, Word)>(target.real.load())(w0, w1, w2);
  const auto result = static_cast<CUresult>(returned);
  if (result != CUDA_SUCCESS && !was_inside) note_refusal(target.name.data(), result);
  this_thread.is_inside = was_inside;
  return returned;
}

/// The thunks jump here, with their number in place of the last argument.
extern "C" [[gnu::used, gnu::hot]] Word streamjam_hook(Word w0, Word w1, Word w2, Word w3, Word w4, Word w5,
                                                       Word w6, Word w7, Word w8, Word w9, Word w10, Word w11,
                                                       Word w12, Word w13, Word w14, Word w15, Word w16,
                                                       Word w17, Word w18, Word w19, double f0, double f1,
                                                       double f2, double f3, double f4, double f5, double f6,
                                                       double number) {
  const auto thunk = std::bit_cast<std::size_t>(number);
  Target* target = &target_of(thunk);
  if (target->real == nullptr) bind_export(thunk, __builtin_return_address(0));
  if (target->real == nullptr) return CUDA_ERROR_NOT_FOUND;

  Words words{w0, w1, w2, w3, w4, w5, w6, w7, w8, w9, w10, w11, w12, w13, w14, w15, w16, w17, w18, w19};
  CUlaunchConfig remapped_launch;
  if (active_remapper.load(std::memory_order_relaxed) != nullptr) [[unlikely]] {
    if (const auto result = remap_call(target, words, remapped_launch)) return *result;
  }
  auto* const real = reinterpret_cast<decltype(&streamjam_hook)>(target->real.load());
  HookedCall call(*target, words);
  const Word returned =
      std::apply([&](auto... word) { return real(word..., f0, f1, f2, f3, f4, f5, f6, 0); }, words);
  call.result = static_cast<CUresult>(returned);
  return returned;
}

}  // namespace streamjam::inject
