# Programs that print their own stacks, built in each way that changes what their files say about them.
set(programs ${CMAKE_CURRENT_BINARY_DIR}/programs)
file(MAKE_DIRECTORY ${programs})

add_library(streamjam_print_stack SHARED programs/print_stack.cpp)
target_include_directories(streamjam_print_stack PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(streamjam_print_stack PRIVATE -g -O0)
set_target_properties(streamjam_print_stack PROPERTIES OUTPUT_NAME print-stack LIBRARY_OUTPUT_DIRECTORY ${programs})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(streamjam_symbols_tests ${sources})
target_link_libraries(streamjam_symbols_tests PRIVATE streamjam_host_symbols GTest::gmock GTest::gtest_main)
target_compile_definitions(streamjam_symbols_tests PRIVATE STREAMJAM_STACK_PROGRAMS="${programs}"
  STREAMJAM_STACK_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/programs")
streamjam_compile_together(streamjam_symbols_tests -O0)
streamjam_discover_tests(streamjam_symbols_tests)

# streamjam_stack_program(<name> <source> <compiler> <flag>...). The build's own flags must not reach these.
function(streamjam_stack_program name file compiler)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/${file})
  add_custom_command(OUTPUT ${programs}/${name}
    COMMAND ${compiler} -std=c++17 -pthread ${ARGN} -I${PROJECT_SOURCE_DIR} ${source} -o ${programs}/${name}
            $<TARGET_FILE:streamjam_print_stack> -Wl,-rpath,${programs}
    DEPENDS ${source} streamjam_print_stack VERBATIM)
  target_sources(streamjam_symbols_tests PRIVATE ${programs}/${name})
endfunction()
streamjam_stack_program(plain stacks.cpp ${CMAKE_CXX_COMPILER} -g -O0)
streamjam_stack_program(optimized stacks.cpp ${CMAKE_CXX_COMPILER} -g -O2)
streamjam_stack_program(dwarf4 stacks.cpp ${CMAKE_CXX_COMPILER} -gdwarf-4 -gz -O2 -fno-pie -no-pie)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  streamjam_stack_program(python3-cold cold_loop.cpp ${CMAKE_CXX_COMPILER} -O2 -rdynamic -s)
endif()
find_program(STREAMJAM_CLANG NAMES clang++ clang++-19)
if(STREAMJAM_CLANG)
  streamjam_stack_program(clang stacks.cpp ${STREAMJAM_CLANG} -g -O2)
endif()

if(STREAMJAM_HAS_CUDA)
  foreach(level 0 2)
    # streamjam_nvcc always optimizes, so it will not do here.
    set(source ${CMAKE_CURRENT_SOURCE_DIR}/programs/cuda_stacks.cu)
    add_custom_command(OUTPUT ${programs}/nvcc${level}
      COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -g -O${level} -arch=sm_75 -ccbin ${STREAMJAM_NVCC_HOST_COMPILER}
              ${STREAMJAM_NVCC_HOST_FLAGS} -I${PROJECT_SOURCE_DIR} ${source} -o ${programs}/nvcc${level}
              -L${programs} -lprint-stack -Xlinker -rpath=${programs}
              -Xlinker --wrap=dlopen,--wrap=__cudaPushCallConfiguration,--wrap=__cudaPopCallConfiguration
      DEPENDS ${source} streamjam_print_stack COMMAND_EXPAND_LISTS VERBATIM)
    target_sources(streamjam_symbols_tests PRIVATE ${programs}/nvcc${level})
  endforeach()
endif()
