#include "device/inject/driver/handlers.hpp"

#include <algorithm>

namespace streamjam::inject {
namespace {

Handlers all_handlers() {
  Handlers handlers;
  add_work_handlers(handlers);
  add_copy_handlers(handlers);
  add_resource_handlers(handlers);
  return handlers;
}

/// Some of these come with every launch, and CUPTI's callback alone costs a tenth of one.
bool only_informs(std::string_view function) {
  constexpr std::array parts{"Get",         "Current",     "Occupancy", "IsCapturing",     "ElapsedTime",
                             "CaptureMode", "cuTensorMap", "cuInit",    "cuDeviceTotalMem"};
  return std::ranges::any_of(parts,
                             [&](const char* part) { return function.find(part) != std::string::npos; });
}

}  // namespace

std::optional<Handler> handler_for(std::string_view function) {
  static const Handlers handlers = all_handlers();
  const std::string_view suffix = "_ptsz";
  const bool is_per_thread = function.ends_with(suffix) || function.ends_with("_ptds");
  if (is_per_thread) function.remove_suffix(suffix.size());
  const auto found = handlers.find(function);
  if (found == handlers.end() && only_informs(function)) return std::nullopt;
  Handler handler = found == handlers.end() ? Handler() : found->second;
  handler.is_per_thread = is_per_thread;
  handler.name = add_text(function.substr(0, function.find("_v")));
  return handler;
}

}  // namespace streamjam::inject
