#pragma once

#include <string_view>

namespace streamjam::stand_in {

/// The function that the library exports under this name, whether it is modelled or not. Otherwise null.
void* exported(std::string_view name);

/// Such as "CUDA_ERROR_INVALID_VALUE", or null.
const char* name_of_error(int error);

}  // namespace streamjam::stand_in
