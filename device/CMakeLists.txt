streamjam_layer(device/interface USES common/journal)
streamjam_layer(device/model USES device/interface FOR_SPEED)
streamjam_layer(device/cupti)

if(STREAMJAM_HAS_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp)
  list(FILTER cuda_sources EXCLUDE REGEX "no_toolkit")
else()
  set(cuda_sources cuda/no_toolkit.cpp cuda/requirements.cpp)
endif()
streamjam_layer(device/cuda USES device/interface device/cupti SOURCES ${cuda_sources} FOR_SPEED)

if(NOT STREAMJAM_HAS_CUDA)
  target_compile_definitions(streamjam_device_cuda PRIVATE STREAMJAM_WHY_NO_CUDA="${STREAMJAM_WHY_NO_CUDA}")
else()
  target_link_libraries(streamjam_device_cuda PRIVATE streamjam_cudart $<TARGET_NAME_IF_EXISTS:streamjam_cupti>)

  set(fatbin ${CMAKE_CURRENT_BINARY_DIR}/kernels.fatbin)
  streamjam_nvcc(${fatbin} cuda/kernels.cu -fatbin --maxrregcount=32 ${STREAMJAM_GPU_CODE})
  target_sources(streamjam_device_cuda PRIVATE ${fatbin})
  set_source_files_properties(cuda/kernel_library.cpp PROPERTIES
    OBJECT_DEPENDS ${fatbin}
    COMPILE_DEFINITIONS STREAMJAM_KERNELS_FATBIN="${fatbin}")

  foreach(default_stream legacy per-thread)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/stream_calls.${default_stream}.o)
    streamjam_nvcc(${object} cuda/stream_calls.cu -c -Xcompiler=-fPIC --default-stream ${default_stream})
    target_sources(streamjam_device_cuda PRIVATE ${object})
  endforeach()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/InjectedLibrary.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/StandIn.cmake)
