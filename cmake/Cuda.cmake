# Looks for a CUDA Toolkit, and sets STREAMJAM_HAS_CUDA. Without one, STREAMJAM_WHY_NO_CUDA completes the
# sentence "this streamjam was built ...". With one, it defines the targets streamjam_cudart and
# streamjam_cuda_headers, and streamjam_cupti if the toolkit has CUPTI. The target streamjam_nvtx always exists.

include(${CMAKE_CURRENT_LIST_DIR}/Nvcc.cmake)

set(STREAMJAM_LEAST_TOOLKIT 12.2)
set(STREAMJAM_HAS_CUDA OFF)
add_library(streamjam_nvtx INTERFACE)

if(STREAMJAM_CUDA)
  find_package(CUDAToolkit QUIET)
endif()
if(NOT STREAMJAM_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(STREAMJAM_WHY_NO_CUDA "without the CUDA Toolkit")
elseif(CUDAToolkit_VERSION VERSION_LESS STREAMJAM_LEAST_TOOLKIT)
  set(STREAMJAM_WHY_NO_CUDA "without the CUDA engine, which needs CUDA Toolkit ${STREAMJAM_LEAST_TOOLKIT} or later, \
because the toolkit found was ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR}")
else()
  set(STREAMJAM_HAS_CUDA ON)
endif()
if(NOT STREAMJAM_HAS_CUDA)
  message(NOTICE "streamjam: only the model engine will work: it is being built ${STREAMJAM_WHY_NO_CUDA}")
  return()
endif()

streamjam_find_nvcc_host_compiler()
streamjam_choose_gpu_code()
message(STATUS "streamjam: building both engines, with CUDA ${CUDAToolkit_VERSION} for ${STREAMJAM_GPU_ARCH} GPUs")

find_library(STREAMJAM_CUDART libcudart_static.a HINTS ${CUDAToolkit_LIBRARY_DIR} REQUIRED)
add_library(streamjam_cuda_headers INTERFACE)
target_include_directories(streamjam_cuda_headers SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
add_library(streamjam_cudart INTERFACE)
target_link_libraries(streamjam_cudart INTERFACE streamjam_cuda_headers ${STREAMJAM_CUDART} ${CMAKE_DL_LIBS} rt)

# A toolkit that was installed in parts may lack NVTX. Steps then have no names in Nsight.
find_path(STREAMJAM_NVTX_INCLUDE nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(STREAMJAM_NVTX_INCLUDE)
  target_include_directories(streamjam_nvtx SYSTEM INTERFACE ${STREAMJAM_NVTX_INCLUDE})
  target_compile_definitions(streamjam_nvtx INTERFACE STREAMJAM_HAS_NVTX)
  target_link_libraries(streamjam_nvtx INTERFACE ${CMAKE_DL_LIBS})
endif()

find_path(STREAMJAM_CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include)
find_library(STREAMJAM_CUPTI cupti HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/lib64)
if(STREAMJAM_CUPTI_INCLUDE AND STREAMJAM_CUPTI)
  # Nothing links CUPTI. This target gives its headers, and tells device/cupti where to load it from.
  add_library(streamjam_cupti INTERFACE)
  target_include_directories(streamjam_cupti SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS} ${STREAMJAM_CUPTI_INCLUDE})
  target_compile_definitions(streamjam_cupti INTERFACE
    STREAMJAM_CUPTI_FILE="libcupti.so.${CUDAToolkit_VERSION_MAJOR}" STREAMJAM_CUPTI_PATH="${STREAMJAM_CUPTI}")
else()
  message(NOTICE "streamjam: this CUDA Toolkit has no CUPTI, so 'watch' will see CUDA calls only where it can preload")
endif()
