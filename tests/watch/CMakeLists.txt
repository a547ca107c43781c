# Plain CUDA programs for `watch` to watch.
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
if(TARGET streamjam_inject)
  file(MAKE_DIRECTORY ${programs})
  set(plain -g -lineinfo -arch=sm_75)
  streamjam_nvcc(${programs}/hangs programs/hangs.cu ${plain})
  streamjam_nvcc(${programs}/hangs-per-thread programs/hangs.cu ${plain} --default-stream per-thread
                 --cudart shared -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
  streamjam_nvcc(${programs}/healthy programs/healthy.cu ${plain})
  streamjam_nvcc(${programs}/gpu-races programs/gpu_races.cu ${plain} --cudart shared -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
  add_custom_target(streamjam_watched_programs DEPENDS
    ${programs}/gpu-races ${programs}/hangs ${programs}/hangs-per-thread ${programs}/healthy)
  add_executable(streamjam_driver_api programs/driver_api.cpp)
  target_link_libraries(streamjam_driver_api PRIVATE streamjam_options CUDA::cuda_driver)
  target_compile_options(streamjam_driver_api PRIVATE -g)
  set_target_properties(streamjam_driver_api PROPERTIES
    OUTPUT_NAME driver-api RUNTIME_OUTPUT_DIRECTORY ${programs} SKIP_BUILD_RPATH ON)

  # A stand-in for the driver and CUPTI, so that the injected library is tested where there is no GPU.
  add_library(streamjam_fake_driver SHARED
    fake_driver/driver.cpp fake_driver/cupti.cpp fake_driver/entry_points.cpp fake_driver/graphs.cpp)
  target_link_libraries(streamjam_fake_driver PUBLIC streamjam_options streamjam_cuda_headers
                        PRIVATE $<TARGET_NAME_IF_EXISTS:streamjam_cupti> ${CMAKE_DL_LIBS})
  # As in the real driver, its own uses of its functions cannot be hooked.
  target_link_options(streamjam_fake_driver PRIVATE LINKER:-Bsymbolic-functions)
  add_library(streamjam_neighbour MODULE fake_driver/neighbour.cpp)
  target_link_libraries(streamjam_neighbour PRIVATE streamjam_fake_driver)
  set_target_properties(streamjam_neighbour PROPERTIES OUTPUT_NAME neighbour LIBRARY_OUTPUT_DIRECTORY ${programs})
  add_executable(streamjam_loader fake_driver/loader.cpp)
  target_link_libraries(streamjam_loader PRIVATE streamjam_options streamjam_cuda_headers ${CMAKE_DL_LIBS})
  set_target_properties(streamjam_loader PROPERTIES OUTPUT_NAME loader RUNTIME_OUTPUT_DIRECTORY ${programs})
  add_executable(streamjam_calls fake_driver/calls.cpp)
  target_link_options(streamjam_calls PRIVATE LINKER:-z,relro,-z,now)
  add_dependencies(streamjam_watched_programs streamjam_neighbour streamjam_loader streamjam_calls)
  set_target_properties(streamjam_fake_driver PROPERTIES OUTPUT_NAME fake-driver LIBRARY_OUTPUT_DIRECTORY ${programs})
  add_executable(streamjam_fake fake_driver/program.cpp)
  add_executable(streamjam_unusual fake_driver/unusual.cpp)
  foreach(name calls fake unusual)
    target_link_libraries(streamjam_${name} PRIVATE streamjam_fake_driver)
    target_compile_options(streamjam_${name} PRIVATE -g)
    set_target_properties(streamjam_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${programs})
  endforeach()
  add_dependencies(streamjam_watched_programs streamjam_driver_api streamjam_fake streamjam_unusual)
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
streamjam_add_tests(streamjam_watch_tests ${sources})
target_compile_definitions(streamjam_watch_tests PRIVATE STREAMJAM_WATCHED_PROGRAMS="${programs}")
target_link_libraries(streamjam_watch_tests PRIVATE streamjam_fuzz_readers streamjam_host_analysis_record
                      $<TARGET_NAME_IF_EXISTS:streamjam_cupti>)
add_dependencies(streamjam_watch_tests streamjam)
if(TARGET streamjam_watched_programs)
  add_dependencies(streamjam_watch_tests streamjam_watched_programs)
endif()

# It looks for the injected library beside itself.
add_executable(streamjam_record_trace record_trace.cpp)
target_link_libraries(streamjam_record_trace PRIVATE streamjam_host_watch nlohmann_json::nlohmann_json)
streamjam_compile_together(streamjam_record_trace -O0)
set_target_properties(streamjam_record_trace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Programs with no CUDA in them.
if(TARGET streamjam_inject)
  find_package(OpenMP QUIET COMPONENTS CXX)
  function(streamjam_host_program name optimization)
    add_executable(streamjam_${name} ${ARGN})
    target_link_libraries(streamjam_${name} PRIVATE streamjam_options)
    target_compile_options(streamjam_${name} PRIVATE ${optimization} -g)
    set_target_properties(streamjam_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${programs})
    add_dependencies(streamjam_watch_tests streamjam_${name})
  endfunction()

  set(hangs programs/host_hangs.cpp programs/host_hangs_locks.cpp programs/host_hangs_waits.cpp)
  streamjam_host_program(host-hangs -O2 ${hangs})
  streamjam_host_program(host-hangs-unoptimized -O0 ${hangs})
  foreach(target streamjam_host-hangs streamjam_host-hangs-unoptimized)
    target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
    target_compile_options(${target} PRIVATE -Wno-unknown-pragmas)
  endforeach()
  streamjam_host_program(ordinary -O1 programs/ordinary.cpp programs/ordinary_cancel.cpp)
  streamjam_host_program(races -O2 programs/races.cpp)
  streamjam_host_program(races-unoptimized -O0 programs/races.cpp)
  streamjam_host_program(starter -O1 programs/starter.cpp)
endif()
