#pragma once

#include <string>

#include "common/stand_in/link.hpp"

namespace streamjam::stand_in {

/// Tells streamjam something. `fields` are divided by tabs. Any thread may call these, at any time.
void note(NoteKind kind, std::string_view fields = {});

/// Notes a use of CUDA that is not modelled, and refuses the call.
[[noreturn]] void refuse_as_not_modelled(std::string_view what);

/// Ends the process if it has loaded a library that cannot work on the stand-in.
void check_libraries();
/// Notes why the process cannot run on the stand-in, and ends it.
[[noreturn]] void give_up(NoteKind kind, std::string_view fields = {});

}  // namespace streamjam::stand_in
