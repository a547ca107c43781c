// Every function of the runtime has a weak definition here, which says that it is not modelled. The other
// files replace those that are. This file must not include CUDA's headers, which give the functions their
// real types.

extern "C" int streamjam_not_modelled(const char* function);
extern "C" int streamjam_remember_error(int error);

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the names are CUDA's.
#define STREAMJAM_FUNCTION(name)                                    \
  extern "C" [[gnu::weak]] int name() {                             \
    return streamjam_remember_error(streamjam_not_modelled(#name)); \
  }
#include <runtime_functions.inc>
#undef STREAMJAM_FUNCTION
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)
