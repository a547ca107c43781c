#pragma once

#include <unordered_map>

#include "common/finding/stack.hpp"
#include "host/symbols/machine_code.hpp"
#include "host/symbols/ownership.hpp"
#include "host/symbols/source_frames.hpp"

namespace streamjam::watched {

/// The function in which CPython runs Python code.
constexpr std::string_view interpreter_loop = "_PyEval_EvalFrameDefault";

/// A frame, with what is needed to choose and to arrange the frames of a stack.
struct NativeFrame {
  StackFrame shown;
  std::string_view module;
  ModuleKind module_kind = ModuleKind::other_library;
  /// The mangled name of the function that has the code. Empty if it has none, or if this frame was inlined.
  std::string_view symbol;
  /// The lambda that this function exists only to call, if any.
  std::string calls_lambda;
  bool is_cuda_api = false;
};
using NativeFrames = std::vector<NativeFrame>;

/// One program or library. It reads each part of its file when that is first needed. If the file cannot be
/// read, its addresses have no names.
class Module {
 public:
  explicit Module(std::string path);

  [[nodiscard]] std::optional<std::uint64_t> base() const { return file_ ? file_->base() : std::nullopt; }

  /// The function at an address, and then each one that it was inlined into. Empty for a signal's trampoline.
  const NativeFrames& frames_at(std::uint64_t address);
  StackFrame function_at(std::uint64_t start);
  std::string variable_at(std::uint64_t address);

  /// As tail_calls_between() gives them.
  const std::optional<std::vector<std::uint64_t>>& tail_calls_from(std::uint64_t call,
                                                                   std::string_view callee);
  /// The one jump by which the function that holds `address` can have been entered, if the frame further out
  /// is not one of its calls. `caller` is that frame's address, if it is in this module.
  std::optional<std::uint64_t> only_jump_to(std::uint64_t address, std::optional<std::uint64_t> caller);

  const SymbolTable& symbols();

 private:
  DebugIndex* debug_index();
  std::optional<Symbol> symbol_at(std::uint64_t address);
  NativeFrame frame_for(SourceFrame source, std::uint64_t address, bool is_inlined);

  std::string path_;
  ModuleKind kind_;
  std::optional<ElfFile> file_;
  /// Where its debug information was moved to, if it was.
  std::optional<ElfFile> debug_file_;
  // Each of these is empty until it is first needed.
  std::optional<SymbolTable> symbols_;
  std::optional<std::unique_ptr<DebugIndex>> debug_index_;
  std::optional<std::optional<Symbol>> cold_interpreter_loop_;

  std::unordered_map<std::uint64_t, NativeFrames> frames_;
  std::map<std::pair<std::uint64_t, std::string>, std::optional<std::vector<std::uint64_t>>> tail_calls_;
  std::map<std::uint64_t, std::optional<std::uint64_t>> only_jumps_;
};

}  // namespace streamjam::watched
