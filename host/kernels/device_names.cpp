#include "host/kernels/device_names.hpp"

#include "host/symbols/ownership.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {

StackFrame device_frame(std::string_view function, std::string file, int line) {
  // A kernel's own copy of a function is called "$KERNEL$FUNCTION".
  if (function.starts_with('$')) function.remove_prefix(function.rfind('$') + 1);
  function = function.substr(0, function.find(" [clone "));
  std::string name = function.empty() || function == "??" ? "" : short_name(demangled(std::string(function)));
  if (const auto end = name.find("::"); name.starts_with("_INTERNAL_") && end != std::string::npos)
    name.erase(0, end + 2);
  const bool is_python = file.ends_with(".py");
  const bool is_users = line > 0 && !is_library_source(file);
  return {std::move(name), std::move(file), line, is_python, is_users};
}

}  // namespace streamjam::watched
