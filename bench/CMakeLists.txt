find_package(benchmark REQUIRED)

add_executable(streamjam_search_bench search/main.cpp)
target_link_libraries(streamjam_search_bench PRIVATE streamjam_test_support benchmark::benchmark)
target_compile_definitions(streamjam_search_bench PRIVATE STREAMJAM_SEARCH_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/search")
streamjam_compile_together(streamjam_search_bench -O0)
add_dependencies(streamjam_search_bench streamjam)

if(STREAMJAM_HAS_CUDA)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  set(launch_loop ${CMAKE_CURRENT_BINARY_DIR}/launch_loop)
  streamjam_nvcc(${launch_loop} watch/launch_loop.cu -arch=sm_75)
  add_executable(streamjam_lock_loop watch/lock_loop.cpp)
  target_link_libraries(streamjam_lock_loop PRIVATE streamjam_options)
  add_executable(streamjam_bench ${sources} ${launch_loop})
  target_compile_definitions(streamjam_bench PRIVATE STREAMJAM_LAUNCH_LOOP="${launch_loop}"
                             STREAMJAM_LOCK_LOOP="$<TARGET_FILE:streamjam_lock_loop>"
                             STREAMJAM_RESNET_LOOP="${CMAKE_CURRENT_SOURCE_DIR}/watch/resnet_loop.py")
  target_link_libraries(streamjam_bench PRIVATE streamjam_test_support streamjam_cudart benchmark::benchmark)
  streamjam_compile_together(streamjam_bench -O2)
  add_dependencies(streamjam_bench streamjam streamjam_lock_loop)
  # It looks for the injected library beside itself.
  file(CREATE_LINK ../libstreamjam-watch.so ${CMAKE_CURRENT_BINARY_DIR}/libstreamjam-watch.so SYMBOLIC)
endif()
