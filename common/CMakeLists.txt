include(${PROJECT_SOURCE_DIR}/cmake/BuiltIn.cmake)
streamjam_write_built_ins(${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(streamjam_common STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/built_in.cpp)
target_link_libraries(streamjam_common PUBLIC streamjam_options PRIVATE streamjam_yaml)

# spdlog's own target would bring in fmt's shared library.
target_include_directories(streamjam_common SYSTEM PRIVATE
  $<TARGET_PROPERTY:spdlog::spdlog_header_only,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(streamjam_common PRIVATE SPDLOG_FMT_EXTERNAL)
