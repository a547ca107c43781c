#include "host/symbols/native_stack.hpp"

#include "common/text/format.hpp"
#include "host/symbols/names.hpp"

namespace streamjam::watched {
namespace {

bool is_start_up(const NativeFrame& frame) {
  const std::string_view name = frame.symbol;
  if (name == "_start" || name.starts_with("__libc_start_")) return true;
  if (frame.shown.is_users && frame.shown.line > 0) return false;
  return name == "start_thread" || name == "thread_start" || name == "clone" || name == "clone3" ||
         name.starts_with("__clone");
}

/// nvcc calls a kernel's stub "__device_stub_" and then the kernel's mangled name, or its name in C.
bool is_stub_of(const NativeFrame& stub, const std::string& kernel) {
  const std::string& name = stub.shown.function;
  const std::string bare = kernel.substr(kernel.rfind(':') + 1);
  return contains_any(name, {"__device_stub_"}) &&
         (contains_any(name, {text("{}{}", bare.size(), bare)}) || name.ends_with("__device_stub__" + bare));
}

}  // namespace

void drop_start_up_frames(NativeFrames& frames) {
  // In a stripped program, _start has no name. It is what calls __libc_start_main.
  const auto is_libc_start = [](const NativeFrame& frame) { return frame.symbol.starts_with("__libc_start_"); };
  frames.erase(std::ranges::find_if(frames, is_libc_start), frames.end());
  // A stripped C library has no names for the others.
  while (!frames.empty()) {
    const NativeFrame& last = frames.back();
    if (!is_start_up(last) && !(last.module_kind == ModuleKind::c_library && last.symbol.empty())) break;
    frames.pop_back();
  }
}

void name_lambdas(NativeFrames& frames) {
  NativeFrames named;
  for (NativeFrame& frame : frames) {
    const std::string& lambda = frame.calls_lambda;
    if (!lambda.empty()) {
      const auto is_that_lambda = [&](const NativeFrame& inner) { return inner.shown.function == lambda; };
      if (std::ranges::any_of(named, is_that_lambda)) continue;
      // The line of a handler is in the standard library, and not in the lambda.
      if (frame.shown.function != lambda) {
        frame.shown = {.function = lambda,
                       .file = std::string(frame.module),
                       .is_users = frame.module_kind == ModuleKind::users && !is_library_function(lambda)};
      }
    }
    named.push_back(std::move(frame));
  }
  frames = std::move(named);
}

void disown_cuda_frames(NativeFrames& frames, const std::string& kernel) {
  bool is_inside_api = false;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    is_inside_api = frame->is_cuda_api || (is_inside_api && frame->shown.line == 0);
    if (is_inside_api) frame->shown.is_users = false;
  }

  const auto first = std::ranges::find_if(frames, [](const NativeFrame& frame) { return frame.shown.is_users; });
  if (first == frames.end() || first->shown.function.starts_with(lambda_prefix)) return;
  const std::string name = without_template_arguments(first->shown.function);
  if (name == without_template_arguments(kernel) ||
      std::any_of(frames.begin(), first, [&](const NativeFrame& inner) { return is_stub_of(inner, name); }))
    first->shown.is_users = false;
}

std::string call_as_written(const NativeFrames& frames, const std::string& seen) {
  if (!seen.empty() && !is_cuda_api_name(seen)) return seen;
  std::string_view call = seen;
  for (const NativeFrame& frame : frames) {
    if (frame.shown.is_users || frame.module_kind == ModuleKind::interpreter) break;
    if (frame.is_cuda_api) call = frame.symbol;
  }
  return as_written(call);
}

}  // namespace streamjam::watched
