#pragma once

#include <string>
#include <string_view>

// Whose code a module, a source file or a function is, as far as its name tells.
namespace streamjam::watched {

enum class ModuleKind : unsigned char {
  /// The user's, although libraries may be linked or inlined into it.
  users,
  c_library,
  cuda_runtime,
  /// The driver, or one of NVIDIA's other libraries.
  nvidia,
  /// CPython, or an extension module of its standard library.
  interpreter,
  other_library,
};

ModuleKind kind_of_module(std::string_view path);

/// Whether a C or C++ file belongs to the system, to CUDA, to Boost, to a Python package or to nvcc's stubs.
bool is_library_source(std::string_view path);
/// The same for a function's short name.
bool is_library_function(std::string_view name);

/// Whether a symbol is one of the meaningless names that the static CUDA runtime has for its own functions.
bool is_scrambled(std::string_view symbol);
/// Whether a name has the form of those in the API of CUDA or of one of its libraries.
bool is_cuda_api_name(std::string_view name);
/// Such a name as the user writes it: cublasSgemm for cublasSgemm_v2.
std::string as_written(std::string_view api_name);

/// From the best place to show the user to the worst.
enum class PythonOwner : unsigned char { user, package, standard_library };
PythonOwner owner_of_python_file(std::string_view path);

}  // namespace streamjam::watched
