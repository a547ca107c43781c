#include "host/symbols/tail_calls.hpp"

#include <array>

#include "host/symbols/ownership.hpp"
#include "host/symbols/source_frames.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {
namespace {

struct CallSite {
  /// Within the instruction.
  std::uint64_t address = 0;
  bool is_tail_call = false;
  /// Nothing for a call through a pointer.
  std::optional<Die> target;
};

CallSite read_call_site(Die site) {
  // DWARF 4 has the same facts under other names.
  const bool is_old = tag_of(site) == DW_TAG_GNU_call_site;
  const auto after = address_attribute(site, is_old ? DW_AT_low_pc : DW_AT_call_return_pc);
  return {.address = after ? *after - 1 : address_attribute(site, DW_AT_call_pc).value_or(0),
          .is_tail_call = has_attribute(site, is_old ? DW_AT_GNU_tail_call : DW_AT_call_tail_call),
          .target = die_attribute(site, is_old ? DW_AT_abstract_origin : DW_AT_call_origin)};
}

std::vector<CallSite> call_sites_in(Die function) {
  std::vector<CallSite> sites;
  for (std::vector blocks{function}; !blocks.empty();) {
    const Die block = blocks.back();
    blocks.pop_back();
    for (const Die child : children_of(block)) {
      const int tag = tag_of(child);
      if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site) sites.push_back(read_call_site(child));
      if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) blocks.push_back(child);
    }
  }
  return sites;
}

/// Whether the compiler says that it has listed every tail call of the function.
bool lists_its_tail_calls(Die function) {
  return std::ranges::any_of(
      std::array{DW_AT_call_all_calls, DW_AT_call_all_tail_calls, DW_AT_GNU_all_call_sites, DW_AT_GNU_all_tail_call_sites},
      [&](unsigned attribute) { return dwarf_hasattr(&function, attribute) != 0; });
}

std::string_view symbol_name_of(Die function) {
  const std::string_view mangled = mangled_name_of(function);
  return mangled.empty() ? text_attribute(function, DW_AT_name) : mangled;
}

bool is_runtime_call(std::string_view symbol) {
  return symbol.starts_with("cuda") && is_cuda_api_name(symbol);
}

/// Follows every chain of tail calls from one function, to find those that end in the callee.
class TailCallSearch {
 public:
  TailCallSearch(DebugIndex& index, const SymbolTable& symbols, std::string_view callee)
      : index_(index), symbols_(symbols), callee_(callee) {}

  std::vector<std::uint64_t> only_way_from(Die function) {
    if (!follow(function) || ways_.size() != 1) return {};
    return ways_.front();
  }

 private:
  /// The entry that has the function's code, if that is in this module.
  std::optional<Die> code_of(Die function) {
    if (dwarf_hasattr(&function, DW_AT_low_pc) != 0 || dwarf_hasattr(&function, DW_AT_ranges) != 0) return function;
    const auto symbol = symbols_.named(symbol_name_of(function));
    const auto code = symbol ? index_.function_at(symbol->start) : std::nullopt;
    // Static functions of different files may have the same name.
    if (code && !has_attribute(function, DW_AT_external) && declaration_of(*code).addr != declaration_of(function).addr) return {};
    return code;
  }

  bool is_callee(Die function) {
    if (symbol_name_of(function) == callee_) return true;
    return mangled_name_of(function).empty() &&
           short_name(signature_of(index_, function)) == short_name(demangled(std::string(callee_)));
  }

  /// False if there may be a way that it cannot see.
  bool follow(Die function) {
    if (is_callee(function)) {
      ways_.emplace_back(jumps_.rbegin(), jumps_.rend());
      return true;
    }
    if (--functions_left_ < 0) return false;
    // One function of CUDA's runtime does not jump to another. Any other code that we cannot see might.
    if (is_runtime_call(symbol_name_of(function)) && is_runtime_call(callee_)) return true;
    const auto code = code_of(function);
    if (!code || !lists_its_tail_calls(*code)) return false;
    return std::ranges::all_of(call_sites_in(*code), [this](const CallSite& site) {
      if (!site.is_tail_call) return true;
      jumps_.push_back(site.address);
      const bool is_seen = site.target && follow(*site.target);
      jumps_.pop_back();
      return is_seen;
    });
  }

  DebugIndex& index_;
  const SymbolTable& symbols_;
  std::string_view callee_;
  int functions_left_ = 16;
  std::vector<std::uint64_t> jumps_;
  std::vector<std::vector<std::uint64_t>> ways_;
};

}  // namespace

std::optional<std::vector<std::uint64_t>> tail_calls_between(DebugIndex& index, const SymbolTable& symbols,
                                                             std::uint64_t call, std::string_view callee) {
  const auto caller = index.function_at(call);
  if (!caller) return {};
  for (const CallSite& site : call_sites_in(*caller)) {
    if (site.address == call && site.target)
      return TailCallSearch(index, symbols, callee).only_way_from(*site.target);
  }
  return {};
}

}  // namespace streamjam::watched
