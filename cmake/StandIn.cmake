# The stand-ins for the CUDA driver and its shared runtime, which put a program on the model. They are built from
# the toolkit's public headers, and so for its major version.
if(STREAMJAM_HAS_CUDA AND NOT STREAMJAM_SANITIZER)
  set(part OBJECTS)
  set(whole SHARED)
else()
  set(part NOT_BUILT)
  set(whole NOT_BUILT)
endif()

# The layers that the stand-in uses are archives for programs, so it names them here only for the check of its
# includes, and compiles what it needs of them again below.
streamjam_layer(device/stand_in/machine USES device/model common/stand_in ${part} FOR_SPEED)
streamjam_layer(device/stand_in/driver USES device/stand_in/machine ${whole})
streamjam_layer(device/stand_in/runtime USES device/stand_in/driver ${whole})
if(NOT TARGET streamjam_device_stand_in_driver)
  return()
endif()

set(borrowed
  common/text/format common/text/suggest common/text/units common/input/as_saved common/input/node common/input/values
  common/driver/environment common/driver/rules common/driver/sm_pool common/plan/first_uses common/stand_in/link
  device/model/api device/model/gpu device/model/gpu_digest device/model/open_capture)
list(TRANSFORM borrowed REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_library(streamjam_stand_in_borrowed OBJECT ${borrowed})
streamjam_compile_together(streamjam_stand_in_borrowed -O2)
set_target_properties(streamjam_stand_in_borrowed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(lists ${PROJECT_BINARY_DIR}/stand_in_lists)

# Writes <pattern> for each item, in which \\0 is the item.
function(streamjam_write_list file pattern)
  set(items ${ARGN})
  list(REMOVE_DUPLICATES items)
  list(TRANSFORM items REPLACE ".+" "${pattern}\n")
  list(JOIN items "" lines)
  file(CONFIGURE OUTPUT ${lists}/${file} CONTENT "${lines}")
endfunction()

function(streamjam_list_errors file header name)
  file(READ ${header} declarations)
  string(REGEX MATCHALL "\n +(${name}) += +[0-9]+" errors "${declarations}")
  list(TRANSFORM errors REPLACE "\n +([^ ]+) += +([0-9]+)" "\\1, \\2")
  streamjam_write_list(${file} "STREAMJAM_ERROR(\\0)" ${errors})
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/DriverNames.cmake)
streamjam_driver_names(names)
streamjam_write_list(driver_functions.inc "STREAMJAM_FUNCTION(\\0)" ${names})
cmake_path(GET STREAMJAM_CUDA_HEADER PARENT_PATH headers)
streamjam_list_errors(driver_errors.inc ${headers}/cuda.h "CUDA_SUCCESS|CUDA_ERROR_[A-Z0-9_]+")
streamjam_list_errors(runtime_errors.inc ${headers}/driver_types.h "cudaSuccess|cudaError[A-Za-z0-9]+")

file(READ ${headers}/cuda_runtime_api.h header)
set(name "cuda[A-Z][A-Za-z0-9_]*")
string(REGEX MATCHALL "CUDARTAPI[ \n]+${name}|#define +${name} +${name}" names "${header}")
list(TRANSFORM names REPLACE ".*[ \n]" "")
foreach(suffix ptsz ptds)
  string(TOUPPER ${suffix} macro)
  string(REGEX MATCHALL "__CUDART_API_${macro}\\(${name}" per_thread "${header}")
  list(TRANSFORM per_thread REPLACE ".*\\((.*)" "\\1;\\1_${suffix}")
  list(APPEND names ${per_thread})
endforeach()
streamjam_write_list(runtime_functions.inc "STREAMJAM_FUNCTION(\\0)" ${names})

# A program asks for each of the runtime's functions at a version, which is the library's name.
file(CONFIGURE OUTPUT ${lists}/runtime.map
     CONTENT "libcudart.so.${CUDAToolkit_VERSION_MAJOR} {\n  global: cuda*; __cuda*;\n  local: *;\n};\n")

function(streamjam_finish_stand_in layer file major exports)
  set(target streamjam_device_stand_in_${layer})
  set(folder ${PROJECT_SOURCE_DIR}/device/stand_in/${layer})
  file(GLOB stream_calls CONFIGURE_DEPENDS ${folder}/stream_*.cpp)
  add_library(${target}_per_thread OBJECT ${stream_calls})
  target_compile_definitions(${target}_per_thread PRIVATE CUDA_API_PER_THREAD_DEFAULT_STREAM)
  streamjam_compile_together(${target}_per_thread -O1)
  set_target_properties(${target}_per_thread PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  set_source_files_properties(${folder}/exports.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

  # Its own uses of its functions must not reach the hooks, as they do not in NVIDIA's libraries.
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports},-Bsymbolic-functions,-z,nodelete,-z,defs)
  set_target_properties(${target} PROPERTIES
    LINK_LIBRARIES "${ARGN};${target}_per_thread" INTERFACE_LINK_LIBRARIES "" LINK_DEPENDS ${exports}
    OUTPUT_NAME ${file} SUFFIX .so.${major} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/model
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  streamjam_link_portably(${target})
endfunction()

streamjam_finish_stand_in(driver cuda 1 ${PROJECT_SOURCE_DIR}/device/stand_in/driver/exports.map
  streamjam_device_stand_in_machine streamjam_stand_in_borrowed ${CMAKE_DL_LIBS})
streamjam_finish_stand_in(runtime cudart ${CUDAToolkit_VERSION_MAJOR} ${lists}/runtime.map
  streamjam_device_stand_in_driver)
set_target_properties(streamjam_device_stand_in_machine PROPERTIES LINK_LIBRARIES "" INTERFACE_LINK_LIBRARIES "")

foreach(target stand_in_borrowed device_stand_in_machine device_stand_in_driver device_stand_in_driver_per_thread
               device_stand_in_runtime device_stand_in_runtime_per_thread)
  set_target_properties(streamjam_${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(streamjam_${target} PRIVATE streamjam_options streamjam_cuda_headers)
  target_include_directories(streamjam_${target} PRIVATE ${lists})
  target_compile_options(streamjam_${target} PRIVATE -fno-semantic-interposition -Wno-deprecated-declarations)
endforeach()

# The program that `make demo` runs, with its bug and without.
set(example ../examples/service/service.cu -g -cudart shared -Xlinker -rpath=${CUDAToolkit_LIBRARY_DIR})
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/demo)
streamjam_nvcc(${PROJECT_BINARY_DIR}/demo/service ${example} -DWITH_BUG)
streamjam_nvcc(${PROJECT_BINARY_DIR}/demo/service-fixed ${example})
add_custom_target(streamjam_demo DEPENDS ${PROJECT_BINARY_DIR}/demo/service ${PROJECT_BINARY_DIR}/demo/service-fixed)
