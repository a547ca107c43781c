include(${PROJECT_SOURCE_DIR}/cmake/BuiltIn.cmake)
set(built_in ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
streamjam_write_built_ins(${built_in})
set_source_files_properties(${built_in} PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

streamjam_layer(include/streamjam TARGET streamjam_public_headers)

streamjam_layer(common/glibc OBJECTS)
set_target_properties(streamjam_common_glibc PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

# Makes a program or a module need nothing but glibc 2.35, so that it can be copied to any machine with a GPU.
function(streamjam_link_portably target)
  if(STREAMJAM_SANITIZER)
    return()
  endif()
  target_link_libraries(${target} PRIVATE streamjam_common_glibc)
  target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--gc-sections)
  # The unwinder of gcc 11 takes the loader's lock, so walking a watched program's stack with it could deadlock
  # that program. The shared libgcc of a system with glibc 2.35 takes no lock.
  get_target_property(type ${target} TYPE)
  if(NOT (type STREQUAL MODULE_LIBRARY AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12))
    target_link_options(${target} PRIVATE -static-libgcc)
  endif()
endfunction()

streamjam_layer(common/base FOR_SPEED)
target_sources(streamjam_common_base PRIVATE ${built_in})
streamjam_layer(common/text USES common/base)
streamjam_layer(common/input USES common/text LINKS streamjam_yaml)
streamjam_layer(common/output USES common/input LINKS streamjam_spdlog SELDOM_RUN)
streamjam_layer(common/driver USES common/input FOR_SPEED)
streamjam_layer(common/scenario USES common/driver include/streamjam)
streamjam_layer(common/plan USES common/scenario FOR_SPEED)
streamjam_layer(common/journal USES common/plan FOR_SPEED)
streamjam_layer(common/finding USES common/journal)
streamjam_layer(common/watch USES common/finding)
streamjam_layer(common/stand_in USES common/driver SELDOM_RUN)
streamjam_layer(common/python FOR_SPEED)
# The injected library has it too.
set_target_properties(streamjam_common_python PROPERTIES POSITION_INDEPENDENT_CODE ON)
