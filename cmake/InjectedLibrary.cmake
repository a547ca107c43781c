# The library that `watch` puts into another program. It links neither CUPTI nor the driver.
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_dl_find_object dlfcn.h STREAMJAM_HAS_DL_FIND_OBJECT)
if(NOT STREAMJAM_HAS_DL_FIND_OBJECT)
  message(NOTICE "streamjam: glibc is older than 2.35, so 'watch' will not be able to attach")
endif()
if(STREAMJAM_HAS_CUDA AND STREAMJAM_HAS_DL_FIND_OBJECT AND NOT STREAMJAM_SANITIZER)
  set(part OBJECTS)
  set(whole MODULE)
else()
  set(part NOT_BUILT)
  set(whole NOT_BUILT)
endif()

streamjam_layer(device/inject/python USES common/python ${part})
streamjam_layer(device/inject/core USES common/watch device/inject/python ${part})
streamjam_layer(device/inject/history USES device/inject/core ${part})
streamjam_layer(device/inject/waits USES device/inject/history ${part})
streamjam_layer(device/inject/process USES device/inject/history ${part})
streamjam_layer(device/inject/gpu USES device/inject/history LINKS streamjam_cuda_headers ${part})
streamjam_layer(device/inject/handlers USES device/inject/gpu LINKS streamjam_cuda_headers ${part})
streamjam_layer(device/inject/remap USES device/inject/gpu LINKS streamjam_cuda_headers ${part})
streamjam_layer(device/inject/timing USES device/inject/gpu device/cupti
  LINKS streamjam_cuda_headers $<TARGET_NAME_IF_EXISTS:streamjam_cupti> ${part})
streamjam_layer(device/inject/driver USES device/inject/handlers device/inject/remap device/inject/timing
  LINKS streamjam_cuda_headers $<TARGET_NAME_IF_EXISTS:streamjam_cupti> ${part})
set(parts python core history waits process gpu handlers remap timing driver)
list(TRANSFORM parts PREPEND device/inject/ OUTPUT_VARIABLE layers)
streamjam_layer(device/inject/library USES ${layers} LINKS ${CMAKE_DL_LIBS} TARGET streamjam_inject ${whole})

if(TARGET streamjam_inject)
  include(${CMAKE_CURRENT_LIST_DIR}/DriverNames.cmake)
  streamjam_list_driver_names(${PROJECT_BINARY_DIR}/driver_names/driver_names.inc)
  target_include_directories(streamjam_device_inject_driver PRIVATE ${PROJECT_BINARY_DIR}/driver_names)

  list(TRANSFORM parts PREPEND streamjam_device_inject_)
  foreach(target IN LISTS parts ITEMS streamjam_inject)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
    # Even a debug build is optimized: a hook that looks up a symbol for its caller must end in a tail call. And
    # glibc's fortified headers would define some of the functions that are hooked.
    target_compile_options(${target} PRIVATE -O2 -U_FORTIFY_SOURCE)
  endforeach()
  foreach(layer gpu handlers driver)
    # A wide load of arguments that were stored one by one stalls the processor.
    target_compile_options(streamjam_device_inject_${layer} PRIVATE -fno-tree-vectorize)
  endforeach()
  streamjam_link_portably(streamjam_inject)
  target_link_options(streamjam_inject PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/device/inject/library/exports.map,--exclude-libs=ALL,-z,nodelete,-z,now,-z,defs)
  set_target_properties(streamjam_inject PROPERTIES
    OUTPUT_NAME streamjam-watch LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
