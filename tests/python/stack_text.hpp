#pragma once

#include <string>

#include "device/inject/python/python.hpp"

namespace streamjam::testing {

/// This thread's Python frames, each on a line with tabs between its fields.
inline std::string stack_text(std::size_t most = 1000) {
  std::string lines;
  const auto add = [](const inject::python::Frame& frame, void* all) {
    std::string& text = *static_cast<std::string*>(all);
    text.append(frame.file)
        .append("\t")
        .append(frame.function)
        .append("\t")
        .append(std::to_string(frame.line));
    text.append(frame.is_entry ? "\tentry\n" : "\tinner\n");
  };
  inject::python::visit_frames(most, add, &lines);
  return lines;
}

}  // namespace streamjam::testing
