# A user's project that builds streamjam as a part of itself: from the git URL in URL, or else from the sources
# that such a build has fetched. install_test.sh drives it.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES CXX)
enable_testing()

if(URL)
  include(FetchContent)
  FetchContent_Declare(streamjam GIT_REPOSITORY ${URL} GIT_TAG main)
  FetchContent_MakeAvailable(streamjam)
else()
  add_subdirectory(${CMAKE_BINARY_DIR}/_deps/streamjam-src _deps/streamjam-build)
endif()

if(TARGET streamjam_tests OR DEFINED CMAKE_CXX_STANDARD OR CMAKE_EXPORT_COMPILE_COMMANDS)
  message(FATAL_ERROR "streamjam has forced its tests or its settings on its parent")
endif()
if(CONSUMER)
  add_subdirectory(${CONSUMER} consumer)
endif()
