#pragma once

#include <string>
#include <vector>

#include "host/watch/watch.hpp"

// What differs for a command that runs on the model. Each of these does nothing for any other.
namespace streamjam::watched {

/// Why the command cannot run on the model, if that is known before it starts. Otherwise empty.
std::string refusal_of_model(const ProgramOptions& options);

/// Adds the variables that put the command on the stand-in.
void put_on_model(const ProgramOptions& options, Injection& injection);

/// A process that has made a call that is not modelled may have gone another way than on a GPU, so its
/// verdict becomes `inconclusive`.
void add_notes_of_model(const ProgramOptions& options, ProcessReport& report);

/// Once the command has ended: why some of it did not run on the model. Throws InputError if the run has
/// shown a mistake in the descriptions of its kernels.
std::vector<std::string> problems_on_model(const ProgramOptions& options, const Watched& all);

}  // namespace streamjam::watched
