#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/symbols/location.hpp"

namespace streamjam::watched {

struct CodeAddress {
  /// The path of a program or a library. Empty for code that is in no file.
  std::string module;
  /// As that file counts addresses.
  std::uint64_t address = 0;
};

/// A stack as the watched process recorded it. Both lists are innermost first, and may stop short of the end.
struct CallStack {
  struct PythonFrame {
    std::string file;
    std::string function;
    int line = 0;
    /// Native code called this frame, so the interpreter's loop was entered anew for it.
    bool is_entry = false;
  };

  /// The function of the driver or of the C library that was called. Empty for a thread that was interrupted.
  std::string call;
  /// The kernel that it first launched, if any.
  std::string kernel;
  /// Each address lies within a call instruction.
  std::vector<CodeAddress> frames;
  std::vector<PythonFrame> python_frames;
};

/// Gives names and lines to addresses. It opens each module once, and downloads nothing. It is for one
/// thread at a time.
class Symbols {
 public:
  Symbols();
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  ~Symbols();

  Location locate(const CallStack& stack);
  /// The function that begins at this address, with the line of its definition.
  StackFrame function_at(const CodeAddress& start);
  /// The variable that holds this address, such as "pool.mutex" or "pool+40". Empty if there is none.
  std::string variable_at(const CodeAddress& address);
  /// The address that a module's file gives to a function or a variable. This reads all its symbols.
  std::optional<std::uint64_t> address_of(const std::string& module, std::string_view symbol);
  /// The address that a module's file gives to its own first byte, if the file can be read.
  std::optional<std::uint64_t> base_of(const std::string& module);

 private:
  class Modules;
  std::unique_ptr<Modules> modules_;
};

/// Whether the module is the CUDA driver, or one of NVIDIA's libraries other than the runtime.
bool is_nvidia_library(const std::string& module);

std::string demangled(const std::string& symbol);
/// A function's name without its return type and parameters, and without template arguments if they are long.
std::string short_name(std::string_view signature);

}  // namespace streamjam::watched
