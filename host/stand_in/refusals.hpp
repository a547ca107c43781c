#pragma once

#include <string>
#include <string_view>

namespace streamjam::stand_in {

/// What a program's file says of how it reaches CUDA. A script, or a file that cannot be read, says nothing.
struct Linking {
  /// `program` is the first word of a command.
  static Linking of(const std::string& program);

  /// The first library that it links and that cannot work on the stand-in, as users call it.
  std::string refused_library;
  /// The file name of the shared runtime that it links, such as "libcudart.so.13".
  std::string runtime;
  bool has_static_runtime = false;
};

// Each of these completes "cannot run NAME on the model: ...".
std::string because_it_needs(std::string_view library);
std::string because_of_static_runtime();
/// For a runtime of NVIDIA's that has shown itself only as the program ran.
std::string because_of_real_runtime(std::string_view modelled);
std::string because_of_runtime_version(std::string_view linked, std::string_view modelled);

}  // namespace streamjam::stand_in
