# Tests of device/inject/python. Each interpreter runs them with the probe preloaded, and calls it through ctypes.
if(NOT TARGET streamjam_device_inject_python)
  return()
endif()

add_library(streamjam_python_probe MODULE probe_frames.cpp probe_waits.cpp)
target_link_libraries(streamjam_python_probe PRIVATE streamjam_device_inject_python ${CMAKE_DL_LIBS})
streamjam_compile_together(streamjam_python_probe -O1)

add_executable(streamjam_python_embedder embedder.cpp)
target_link_libraries(streamjam_python_embedder PRIVATE streamjam_device_inject_python ${CMAKE_DL_LIBS})
streamjam_compile_together(streamjam_python_embedder -O0)

foreach(topic Frames Lifetime Waits)
  string(TOLOWER ${topic}_test.py script)
  add_test(NAME Python.${topic} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/each_python.sh
    $<TARGET_FILE:streamjam_python_probe> $<TARGET_FILE:streamjam_python_embedder> ${script})
  set_tests_properties(Python.${topic} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
