// Every function of the driver has a weak definition here, which says that it is not modelled. The other
// files replace those that are. This file must not include cuda.h, which gives the functions their real
// types.

#include "device/stand_in/driver/exports.hpp"

extern "C" int streamjam_not_modelled(const char* function);

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the names are CUDA's.
#define STREAMJAM_FUNCTION(name)          \
  extern "C" [[gnu::weak]] int name() {   \
    return streamjam_not_modelled(#name); \
  }
#include <driver_functions.inc>
#undef STREAMJAM_FUNCTION
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

namespace streamjam::stand_in {

void* exported(std::string_view name) {
  struct Function {
    std::string_view name;
    int (*address)();
  };
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): only an array can count its own elements.
  static constexpr Function functions[]{
#define STREAMJAM_FUNCTION(function) {#function, function},
#include <driver_functions.inc>
#undef STREAMJAM_FUNCTION
  };
  for (const Function& function : functions) {
    if (function.name == name) return reinterpret_cast<void*>(function.address);
  }
  return nullptr;
}

const char* name_of_error(int error) {
  switch (error) {
#define STREAMJAM_ERROR(name, number) \
  case number: return #name;
#include <driver_errors.inc>
#undef STREAMJAM_ERROR
    default: return nullptr;
  }
}

}  // namespace streamjam::stand_in
