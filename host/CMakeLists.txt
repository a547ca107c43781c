file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/host/(cli|library)/[^/]*$")
add_library(streamjam_host STATIC ${sources})
target_link_libraries(streamjam_host PUBLIC streamjam_device PRIVATE Boost::thread nlohmann_json::nlohmann_json)
# With precompiled headers, g++ 12 and 14 give a false -Warray-bounds inside Boost.PropertyTree.
set_source_files_properties(report/junit_report.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
# Its fence pairs with a writer in another process, which ThreadSanitizer could not follow anyway.
set_source_files_properties(watch/journal_reader.cpp PROPERTIES COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)

file(GLOB library_sources CONFIGURE_DEPENDS library/*.cpp)
add_library(streamjam_library STATIC ${library_sources})
target_link_libraries(streamjam_library PRIVATE streamjam_host)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(streamjam ${cli_sources})
add_executable(streamjam::program ALIAS streamjam)
target_link_libraries(streamjam PRIVATE streamjam_host CLI11::CLI11)
target_compile_definitions(streamjam PRIVATE STREAMJAM_VERSION="${PROJECT_VERSION}")
set_target_properties(streamjam PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT STREAMJAM_SANITIZER)
  # The program then needs only glibc, and can be copied to any machine with a GPU.
  target_link_options(streamjam PRIVATE -static-libstdc++ -static-libgcc)
endif()
if(TARGET streamjam_inject)
  add_dependencies(streamjam streamjam_inject)
endif()
