file(GLOB model_sources CONFIGURE_DEPENDS model/*.cpp)
add_library(streamjam_device STATIC ${model_sources})
target_link_libraries(streamjam_device PUBLIC streamjam_common)

if(NOT STREAMJAM_HAS_CUDA)
  target_sources(streamjam_device PRIVATE cuda/no_toolkit.cpp)
  return()
endif()

file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
list(FILTER cuda_sources EXCLUDE REGEX "no_toolkit")
target_sources(streamjam_device PRIVATE ${cuda_sources})
target_link_libraries(streamjam_device PUBLIC streamjam_cudart)

if(TARGET streamjam_cupti)
  target_link_libraries(streamjam_device PRIVATE streamjam_cupti)
  if(NOT STREAMJAM_SANITIZER)
    add_subdirectory(inject)
  endif()
endif()

set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
streamjam_nvcc(${fatbin} cuda/kernels.cu -fatbin -arch=${STREAMJAM_GPU_ARCH})
target_sources(streamjam_device PRIVATE ${fatbin})
set_source_files_properties(cuda/kernel_library.cpp PROPERTIES
  OBJECT_DEPENDS ${fatbin}
  COMPILE_DEFINITIONS STREAMJAM_KERNELS_FATBIN="${fatbin}")

foreach(default_stream legacy per-thread)
  set(object ${CMAKE_CURRENT_BINARY_DIR}/stream_calls.${default_stream}.o)
  streamjam_nvcc(${object} cuda/stream_calls.cu -c -Xcompiler=-fPIC --default-stream ${default_stream})
  target_sources(streamjam_device PRIVATE ${object})
endforeach()
