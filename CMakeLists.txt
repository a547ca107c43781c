cmake_minimum_required(VERSION 3.22)
project(streamjam VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Drives CUDA from many host threads, and says why a program hangs")

option(STREAMJAM_CUDA "Build the CUDA engine, if there is a CUDA Toolkit" ON)
option(STREAMJAM_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(STREAMJAM_INSTALL "Define the rules that install and package streamjam" ${PROJECT_IS_TOP_LEVEL})
option(STREAMJAM_WERROR "Treat warnings as errors" OFF)
set(STREAMJAM_GPU_ARCH all CACHE STRING "nvcc's -arch: all, native, or one such as sm_90")
set(STREAMJAM_SANITIZER "" CACHE STRING "A value for -fsanitize, such as thread")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/Dependencies.cmake)
include(cmake/Cuda.cmake)

# What every target of ours is compiled and linked with.
add_library(streamjam_options INTERFACE)
target_include_directories(streamjam_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(streamjam_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
  $<$<BOOL:${STREAMJAM_WERROR}>:-Werror> $<$<OR:$<CONFIG:Release>,$<CONFIG:>>:-O2>)
target_link_libraries(streamjam_options INTERFACE fmt::fmt-header-only Boost::headers Threads::Threads)
if(STREAMJAM_SANITIZER)
  target_compile_options(streamjam_options INTERFACE -fsanitize=${STREAMJAM_SANITIZER} -g1)
  target_link_options(streamjam_options INTERFACE -fsanitize=${STREAMJAM_SANITIZER})
endif()

add_subdirectory(common)
add_subdirectory(device)
add_subdirectory(host)
# Reading these is much of the time that a file takes. scripts/lint checks each file without them.
foreach(target streamjam_common streamjam_host streamjam)
  target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory>
                            <optional> <set> <sstream> <thread> <vector> <fmt/core.h>)
endforeach()
include(cmake/ForUsers.cmake)
streamjam_define_public_targets(streamjam_library ${PROJECT_SOURCE_DIR}/include)
if(STREAMJAM_INSTALL)
  include(cmake/Install.cmake)
endif()
if(STREAMJAM_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
