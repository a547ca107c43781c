#include "host/symbols/module.hpp"

#include "common/text/format.hpp"
#include "host/symbols/debug_files.hpp"
#include "host/symbols/members.hpp"
#include "host/symbols/names.hpp"
#include "host/symbols/symbols.hpp"
#include "host/symbols/tail_calls.hpp"

namespace streamjam::watched {

Module::Module(std::string path) : path_(std::move(path)), kind_(kind_of_module(path_)), file_(ElfFile::open(path_)) {}

/// The file that has the most to say: the module's own, unless its debug information was moved to another.
const ElfFile* Module::debug_file() {
  if (!file_) return nullptr;
  if (!separate_file_)
    separate_file_.emplace(file_->section(".debug_info") == nullptr ? find_debug_file(*file_) : std::nullopt);
  return *separate_file_ ? &**separate_file_ : &*file_;
}

const SymbolTable& Module::symbols() {
  if (symbols_) return *symbols_;
  if (!file_) return symbols_.emplace();
  return symbols_.emplace(debug_file()->section(".symtab") == nullptr ? *file_ : *debug_file());
}

DebugIndex* Module::debug_index() {
  // The lines of these would tell the user nothing, and their compressed DWARF is slow to unpack.
  if (!file_ || kind_ == ModuleKind::c_library || kind_ == ModuleKind::interpreter) return nullptr;
  if (!debug_index_) debug_index_ = DebugIndex::open(*debug_file());
  return debug_index_->get();
}

std::optional<Symbol> Module::symbol_at(std::uint64_t address) {
  const auto symbol = symbols().at(address);
  if (symbol || kind_ != ModuleKind::interpreter || !file_) return symbol;
  if (!cold_interpreter_loop_) {
    const auto loop = symbols().named(interpreter_loop);
    cold_interpreter_loop_.emplace(loop ? cold_part_of(*file_, *loop) : std::nullopt);
  }
  const auto& cold = *cold_interpreter_loop_;
  return cold && address - cold->start < cold->size ? cold : std::nullopt;
}

NativeFrame Module::frame_for(SourceFrame source, std::uint64_t address, bool is_inlined) {
  NativeFrame frame{.module = path_, .module_kind = kind_};
  if (const auto symbol = is_inlined ? std::nullopt : symbol_at(address)) frame.symbol = symbol->name;
  // With -g1, DWARF has no namespaces or classes, but the symbol still does.
  const bool is_unqualified = source.signature.find("::") == std::string::npos;
  if (source.signature.empty() || (is_unqualified && starts_with_any(frame.symbol, {"_ZN", "_ZZ"})))
    source.signature = demangled(std::string(frame.symbol));

  const bool has_line = source.line > 0 && !source.file.empty();
  StackFrame& shown = frame.shown;
  const bool is_in_runtime = is_scrambled(frame.symbol);
  shown.function = source.signature.empty() || is_in_runtime ? text("{:#x}", address) : short_name(source.signature);
  shown.file = has_line ? source.file : path_;
  shown.line = has_line ? source.line : 0;
  frame.calls_lambda = lambda_called_by(source.signature);
  frame.is_cuda_api = is_cuda_api_name(frame.symbol) && !(has_line && kind_ == ModuleKind::users);
  shown.is_users = kind_ == ModuleKind::users && !is_in_runtime && !frame.is_cuda_api && !is_library_function(shown.function) &&
                   !(has_line && is_library_source(shown.file));
  return frame;
}

const NativeFrames& Module::frames_at(std::uint64_t address) {
  const auto [place, is_new] = frames_.try_emplace(address);
  NativeFrames& frames = place->second;
  if (!is_new || (file_ && is_signal_return(*file_, address))) return frames;
  std::vector<SourceFrame> sources;
  if (DebugIndex* index = debug_index()) sources = source_frames_at(*index, address);
  if (sources.empty()) sources.emplace_back();
  for (const SourceFrame& source : sources) frames.push_back(frame_for(source, address, &source != &sources.back()));
  return frames;
}

StackFrame Module::function_at(std::uint64_t start) {
  DebugIndex* index = debug_index();
  const auto source = index == nullptr ? std::nullopt : definition_at(*index, start);
  return frame_for(source.value_or(SourceFrame{}), start, false).shown;
}

std::string Module::variable_at(std::uint64_t address) {
  const auto symbol = symbols().at(address);
  if (!symbol) return {};
  const std::string name = short_name(demangled(std::string(symbol->name)));
  const std::uint64_t offset = address - symbol->start;
  DebugIndex* index = debug_index();
  if (const auto variable = index == nullptr ? std::nullopt : index->variable_at(symbol->start))
    return name + path_to_member(*variable, offset);
  return offset == 0 ? name : text("{}+{}", name, offset);
}

const std::optional<std::vector<std::uint64_t>>& Module::tail_calls_from(std::uint64_t call, std::string_view callee) {
  const auto [place, is_new] = tail_calls_.try_emplace({call, std::string(callee)});
  if (is_new && kind_ == ModuleKind::users && debug_index() != nullptr)
    place->second = tail_calls_between(*debug_index(), symbols(), call, callee);
  return place->second;
}

std::optional<std::uint64_t> Module::only_jump_to(std::uint64_t address, std::optional<std::uint64_t> caller) {
  const auto function = kind_ == ModuleKind::users ? symbols().at(address) : std::nullopt;
  if (!function || !file_) return {};
  const auto [place, is_new] = entrances_.try_emplace(function->start);
  if (is_new) place->second = entrances_of(*file_, *function);
  const auto& entrances = place->second;
  if (!entrances || entrances->jumps.size() != 1) return {};
  constexpr std::uint64_t call_size = 5;
  const auto is_callers = [caller](std::uint64_t last_byte) { return caller && last_byte - *caller < call_size; };
  if (std::ranges::any_of(entrances->calls, is_callers)) return {};
  return entrances->jumps.front();
}

}  // namespace streamjam::watched
