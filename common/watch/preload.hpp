#pragma once

#include <algorithm>
#include <string_view>

#include "common/watch/program_file.hpp"

// The variables that make a program load the library. The watcher sets them, and the library keeps them set.
namespace streamjam::watched {

inline constexpr const char* library_file = "libstreamjam-watch.so";
inline constexpr const char* preload_variable = "LD_PRELOAD";
/// The CUDA driver loads the one library that this names.
inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
/// Without this option, AddressSanitizer refuses to start behind a preloaded library.
inline constexpr const char* asan_variable = "ASAN_OPTIONS";
inline constexpr const char* asan_option = "verify_asan_link_order=0";
/// The loader splits LD_PRELOAD at these, and has no way to quote them.
inline constexpr std::string_view preload_separators = " :";

/// It may be that of another installation of streamjam.
inline bool is_watch_library(std::string_view path) {
  return file_name_of(path) == library_file;
}

/// Calls `visit` with each library that a value of LD_PRELOAD names.
template <typename Visit>
void for_each_preloaded(std::string_view list, Visit visit) {
  for (std::size_t start = 0, end = 0; start < list.size(); start = end + 1) {
    end = std::min(list.find_first_of(preload_separators, start), list.size());
    if (end > start) visit(list.substr(start, end - start));
  }
}

}  // namespace streamjam::watched
