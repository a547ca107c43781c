find_package(benchmark REQUIRED)

add_executable(streamjam_search_bench search/main.cpp)
target_link_libraries(streamjam_search_bench PRIVATE streamjam_test_support benchmark::benchmark)
target_compile_definitions(streamjam_search_bench PRIVATE STREAMJAM_SEARCH_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/search")
add_dependencies(streamjam_search_bench streamjam)

if(STREAMJAM_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(streamjam_bench ${sources})
  target_link_libraries(streamjam_bench PRIVATE streamjam_test_support benchmark::benchmark)
  add_dependencies(streamjam_bench streamjam)
endif()
