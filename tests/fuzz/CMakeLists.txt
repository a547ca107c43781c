# Of host/, the readers need one file. Building the rest with sanitizers would take several times as long.
add_library(streamjam_fuzz_readers STATIC readers.cpp ${PROJECT_SOURCE_DIR}/host/replay/replay.cpp)
target_link_libraries(streamjam_fuzz_readers PUBLIC streamjam_common)

function(streamjam_fuzz reader target)
  target_link_libraries(${target} PRIVATE streamjam_fuzz_readers)
  target_compile_definitions(${target} PRIVATE STREAMJAM_READER="${reader}")
endfunction()

if(STREAMJAM_SANITIZER MATCHES "fuzzer")
  foreach(reader scenario profile replay)
    add_executable(fuzz_${reader} fuzzer.cpp)
    target_link_options(fuzz_${reader} PRIVATE -fsanitize=fuzzer)
    streamjam_fuzz(${reader} fuzz_${reader})
  endforeach()
else()
  # There is no libFuzzer to link with, but it must go on compiling.
  add_library(streamjam_fuzzer OBJECT fuzzer.cpp)
  streamjam_fuzz(scenario streamjam_fuzzer)
  target_link_libraries(streamjam_tests PRIVATE streamjam_fuzz_readers)
endif()
