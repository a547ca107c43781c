# The library that `watch` puts into another program. It links neither CUPTI nor the driver, and shows that
# program only the two symbols in exports.map.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_dl_find_object dlfcn.h STREAMJAM_HAS_DL_FIND_OBJECT)
if(NOT STREAMJAM_HAS_DL_FIND_OBJECT)
  message(NOTICE "streamjam: glibc is older than 2.35, so 'watch' will not be able to attach")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(streamjam_inject MODULE ${sources})
target_link_libraries(streamjam_inject PRIVATE streamjam_options streamjam_cupti ${CMAKE_DL_LIBS})
target_link_options(streamjam_inject PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,now,-z,defs)
set_target_properties(streamjam_inject PROPERTIES
  OUTPUT_NAME streamjam-watch LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
