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
add_custom_target(streamjam_modelled_programs DEPENDS
  ${programs}/contract ${programs}/contract-per-thread ${programs}/generated)
