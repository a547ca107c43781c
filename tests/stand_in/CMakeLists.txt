# Plain CUDA programs with the shared runtime, which run on the stand-in and on a GPU.
if(NOT TARGET streamjam_device_stand_in_runtime OR NOT TARGET streamjam_inject)
  return()
endif()
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${programs})
set(shared -g -arch=sm_75 -cudart shared -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR}
    $<TARGET_FILE:CUDA::cuda_driver>)
streamjam_nvcc(${programs}/contract programs/contract.cu ${shared})
streamjam_nvcc(${programs}/contract-per-thread programs/contract.cu ${shared} --default-stream per-thread)
streamjam_nvcc(${programs}/generated programs/generated.cu ${shared})
streamjam_nvcc(${programs}/hangs ../watch/programs/hangs.cu ${shared})
streamjam_nvcc(${programs}/healthy ../watch/programs/healthy.cu ${shared})
# An RPATH comes before LD_LIBRARY_PATH, so this one would find NVIDIA's runtime.
streamjam_nvcc(${programs}/cases programs/cases.cu ${shared} -Xlinker --disable-new-dtags)
set(all contract contract-per-thread generated hangs healthy cases)
list(TRANSFORM all PREPEND ${programs}/)
add_custom_target(streamjam_modelled_programs DEPENDS ${all})

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
streamjam_add_tests(streamjam_stand_in_tests ${sources})
target_compile_definitions(streamjam_stand_in_tests PRIVATE
  STREAMJAM_MODELLED_PROGRAMS="${programs}" STREAMJAM_WATCHED_PROGRAMS="${PROJECT_BINARY_DIR}/tests/watch/programs"
  STREAMJAM_TOOLKIT_MAJOR=${CUDAToolkit_VERSION_MAJOR})
add_dependencies(streamjam_stand_in_tests streamjam streamjam_modelled_programs streamjam_watched_programs)
