find_package(GTest REQUIRED)
include(GoogleTest)

# The benchmarks use this too.
add_library(streamjam_test_support STATIC support/scenarios.cpp)
target_link_libraries(streamjam_test_support PUBLIC streamjam_host_report)
streamjam_compile_together(streamjam_test_support -O2)
target_compile_definitions(streamjam_test_support PUBLIC STREAMJAM_PROGRAM="$<TARGET_FILE:streamjam>")

# Tests whose names start with cuda/ need a GPU.
function(streamjam_discover_tests target)
  set(discovery NO_PRETTY_VALUES DISCOVERY_TIMEOUT 60)
  gtest_discover_tests(${target} ${discovery} TEST_FILTER "-cuda/*" PROPERTIES TIMEOUT 300)
  gtest_discover_tests(${target} ${discovery} TEST_FILTER "cuda/*" PROPERTIES TIMEOUT 120 LABELS gpu RESOURCE_LOCK gpu)
endfunction()

# streamjam_add_tests(<target> <sources>...)
function(streamjam_add_tests target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE streamjam_test_support nlohmann_json::nlohmann_json GTest::gmock GTest::gtest_main)
  target_compile_definitions(${target} PRIVATE STREAMJAM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  streamjam_compile_together(${target} -O0)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_BATCH_SIZE 8)
  streamjam_discover_tests(${target})
endfunction()

# These run the pool, the journal and the watchdog in one process, where ThreadSanitizer sees them all.
file(GLOB threaded_sources CONFIGURE_DEPENDS threaded/*.cpp)
streamjam_add_tests(streamjam_threaded_tests ${threaded_sources})

if(NOT STREAMJAM_SANITIZER STREQUAL "thread")
  file(GLOB sources CONFIGURE_DEPENDS common/*.cpp contract/*.cpp explore/*.cpp host/*.cpp)
  streamjam_add_tests(streamjam_tests ${sources})
  find_package(rapidcheck REQUIRED)
  target_link_libraries(streamjam_tests PRIVATE rapidcheck)
  add_dependencies(streamjam_tests streamjam)
  add_subdirectory(build)
  add_subdirectory(fuzz)
  add_subdirectory(python)
  add_subdirectory(symbols)
  add_subdirectory(watch)
  add_subdirectory(stand_in)
  add_subdirectory(library)

  if(TARGET streamjam_watched_programs)
    # Compiles each file that includes a CUDA header, and as little else as it can.
    add_library(streamjam_facing_cuda OBJECT EXCLUDE_FROM_ALL ../bench/bare_loop.cpp library/functions_test.cpp)
    target_include_directories(streamjam_facing_cuda PRIVATE ${PROJECT_SOURCE_DIR}/include)
    target_link_libraries(streamjam_facing_cuda PRIVATE streamjam_options streamjam_cudart)
    set_target_properties(streamjam_facing_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    target_compile_options(streamjam_facing_cuda PRIVATE -O0)
    add_dependencies(streamjam_facing_cuda streamjam_device_cuda streamjam_inject streamjam_watched_programs
                     streamjam_device_stand_in_runtime streamjam_modelled_programs)
  endif()

  add_test(NAME Page.IsDrawnInABrowser COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser/page_test.sh $<TARGET_FILE:streamjam>)
  set_tests_properties(Page.IsDrawnInABrowser PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
  add_test(NAME Manual.CommandsWork COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/docs/commands_test.sh $<TARGET_FILE:streamjam>)
endif()
