# The library that `watch` puts into another program. It links neither CUPTI nor the driver, and shows that
# program only the two symbols in exports.map.
find_path(STREAMJAM_CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(STREAMJAM_CUPTI cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
if(NOT STREAMJAM_CUPTI_INCLUDE OR NOT STREAMJAM_CUPTI)
  message(NOTICE "streamjam: this CUDA Toolkit has no CUPTI, so 'watch' will not be able to attach")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(streamjam_inject MODULE ${sources})
target_include_directories(streamjam_inject SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${STREAMJAM_CUPTI_INCLUDE})
target_compile_definitions(streamjam_inject PRIVATE
  STREAMJAM_CUPTI_NAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}" STREAMJAM_CUPTI_PATH="${STREAMJAM_CUPTI}")
target_link_libraries(streamjam_inject PRIVATE streamjam_options ${CMAKE_DL_LIBS})
target_link_options(streamjam_inject PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,-z,nodelete,-z,now,-z,defs)
set_target_properties(streamjam_inject PROPERTIES
  OUTPUT_NAME streamjam-watch LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
