#pragma once

#include <array>
#include <string>

#include "host/process/descriptor.hpp"

namespace streamjam {

/// The standard streams of one of several runs of a command. If this process's input is a file, each run
/// reads it from where it stands now. A pipe or a terminal cannot be read twice, so then the input is empty.
class TrialStreams {
 public:
  /// Throws std::system_error.
  TrialStreams();

  /// For a Trial.
  [[nodiscard]] std::array<int, 3> descriptors() const {
    return {input_.get(), output_.get(), output_.get()};
  }
  /// The last `most` bytes that the run wrote to its output and its error stream.
  [[nodiscard]] std::string output(std::size_t most) const;

 private:
  Descriptor input_;
  Descriptor output_;
};

}  // namespace streamjam
