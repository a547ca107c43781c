#include "device/inject/handlers/handlers.hpp"

#include <algorithm>

namespace streamjam::inject {
namespace {

const Handlers& all_handlers() {
  // It is never destroyed, since the program may call a function for the first time as it exits.
  static const Handlers* const all = [] {
    auto handlers = std::make_unique<Handlers>();
    add_work_handlers(*handlers);
    add_copy_handlers(*handlers);
    add_resource_handlers(*handlers);
    add_module_handlers(*handlers);
    add_graph_handlers(*handlers);
    return handlers.release();
  }();
  return *all;
}

bool starts_with_any(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

/// Several of these come with every launch of a framework.
bool only_informs(std::string_view name) {
  return starts_with_any(
      name, {"cuInit", "cuGet", "cuDriverGet", "cuDeviceGet", "cuDeviceTotalMem", "cuDevicePrimaryCtxGet",
             "cuCtxGet", "cuCtxSetCurrent", "cuCtxPushCurrent", "cuCtxPopCurrent", "cuStreamGet",
             "cuStreamIsCapturing", "cuPointerGet", "cuThreadExchangeStreamCaptureMode", "cuEventElapsedTime",
             "cuTensorMap", "cuFuncGetName", "cuKernelGetName", "cuModuleGetLoadingMode"});
}

bool is_tiny(std::string_view symbol) {
  constexpr std::array<std::string_view, 7> symbols{
      "cuCtxGetDevice",       "cuCtxGetDevice_v2",          "cuCtxGetCurrent",    "cuCtxSetCurrent",
      "cuDeviceGetAttribute", "cuDevicePrimaryCtxGetState", "cuStreamIsCapturing"};
  return std::ranges::count(symbols, symbol) > 0;
}

/// If the library took no notice of one of these, it could later crash the program or spoil its capture.
bool must_be_understood(std::string_view name) {
  return starts_with_any(name, {"cuStreamBegin", "cuStreamDestroy", "cuCtxDestroy", "cuGreenCtxDestroy",
                                "cuDevicePrimaryCtxRelease", "cuDevicePrimaryCtxReset", "cuGraphLaunch"});
}

void miss_call(Caller& caller, Arguments /*arguments*/) {
  caller.process.miss_a_call();
  report_problem("it calls a form of " + caller.function().name + " that this streamjam does not know");
}

}  // namespace

void Handlers::add_each(std::initializer_list<std::string_view> names, const Handler& handler) {
  for (const std::string_view name : names) emplace(name, handler);
}

DriverFunction describe_function(std::string_view symbol) {
  DriverFunction function{.is_per_thread = symbol.ends_with("_ptsz") || symbol.ends_with("_ptds")};
  if (function.is_per_thread) symbol = symbol.substr(0, symbol.rfind('_'));
  function.name = symbol.substr(0, symbol.find("_v"));
  if (const auto found = all_handlers().find(symbol); found != all_handlers().end()) {
    function.handler = found->second;
  } else if (must_be_understood(symbol)) {
    function.handler.before = miss_call;
  } else {
    function.only_informs = only_informs(symbol);
    function.is_tiny = is_tiny(symbol);
  }
  return function;
}

}  // namespace streamjam::inject
