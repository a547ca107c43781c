#include "host/symbols/symbols.hpp"

#include "host/symbols/native_stack.hpp"
#include "host/symbols/python_stack.hpp"

namespace streamjam::watched {
namespace {

/// The lower this is, the better the frame tells the user where a thread is.
int distance_from_user(const StackFrame& frame) {
  if (frame.is_python) return static_cast<int>(owner_of_python_file(frame.file));
  constexpr int native = static_cast<int>(PythonOwner::standard_library) + 1;
  if (frame.is_users) return native;
  const ModuleKind kind = kind_of_module(frame.file);
  if (frame.file.empty() || kind == ModuleKind::c_library) return native + 4;
  if (frame.function.starts_with("0x")) return native + 3;
  const bool is_plumbing = is_library_function(frame.function) || is_cuda_api_name(frame.function);
  return is_plumbing ? native + 2 : native + 1;
}

}  // namespace

class Symbols::Modules {
 public:
  Module& operator[](const std::string& path) { return by_path_.try_emplace(path, path).first->second; }

  /// The frames that were unwound, those that were inlined, and those that tail calls are known to have
  /// removed.
  NativeFrames frames_of(const CallStack& stack) {
    NativeFrames frames;
    const auto add = [&frames](Module& module, std::uint64_t address) {
      const NativeFrames& more = module.frames_at(address);
      frames.insert(frames.end(), more.begin(), more.end());
    };
    // The frame further in, if it is what the present one called. A signal handler is not.
    const CodeAddress* inner = nullptr;
    std::string_view callee = stack.call;
    for (const CodeAddress& frame : stack.frames) {
      Module& module = (*this)[frame.module];
      const bool is_trampoline = module.frames_at(frame.address).empty();
      if (!is_trampoline && !callee.empty()) {
        if (const auto& jumps = module.tail_calls_from(frame.address, callee)) {
          for (const std::uint64_t jump : *jumps) add(module, jump);
        } else if (const auto jump = inner == nullptr ? std::nullopt : jump_into_cuda(*inner, frame)) {
          add((*this)[inner->module], *jump);
        }
      }
      add(module, frame.address);
      inner = &frame;
      callee = is_trampoline ? "" : frames.back().symbol;
    }
    return frames;
  }

 private:
  /// For a call through a pointer, as std::function makes, DWARF does not say where it went. But if it ended
  /// in a function of the static CUDA runtime that only one instruction jumps to, it went through that
  /// instruction.
  std::optional<std::uint64_t> jump_into_cuda(const CodeAddress& callee, const CodeAddress& caller) {
    Module& module = (*this)[callee.module];
    if (!module.frames_at(callee.address).back().is_cuda_api) return {};
    return module.only_jump_to(callee.address,
                               caller.module == callee.module ? std::optional(caller.address) : std::nullopt);
  }

  std::map<std::string, Module> by_path_;
};

Symbols::Symbols() : modules_(std::make_unique<Modules>()) {}
Symbols::~Symbols() = default;

Location Symbols::locate(const CallStack& stack) {
  NativeFrames frames = modules_->frames_of(stack);
  drop_start_up_frames(frames);
  name_lambdas(frames);
  disown_cuda_frames(frames, stack.kernel);

  Location location{.call = call_as_written(frames, stack.call),
                    .stack = merge_python_frames(frames, stack.python_frames)};
  if (location.stack.empty()) return location;
  const StackFrame& best = *std::ranges::min_element(location.stack, {}, distance_from_user);
  location.file = best.file;
  location.line = best.line;
  location.function = best.function;
  return location;
}

StackFrame Symbols::function_at(const CodeAddress& start) {
  return (*modules_)[start.module].function_at(start.address);
}

std::string Symbols::variable_at(const CodeAddress& address) {
  return (*modules_)[address.module].variable_at(address.address);
}

std::optional<std::uint64_t> Symbols::address_of(const std::string& module, std::string_view symbol) {
  const auto found = (*modules_)[module].symbols().named(symbol);
  return found ? std::optional(found->start) : std::nullopt;
}

std::optional<std::uint64_t> Symbols::base_of(const std::string& module) {
  return (*modules_)[module].base();
}

}  // namespace streamjam::watched
