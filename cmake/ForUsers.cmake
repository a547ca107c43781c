# What a user's project gets, from find_package, add_subdirectory and FetchContent alike. docs/library.md
# describes it.

cmake_policy(VERSION 3.22)

# Makes <library> streamjam::streamjam, and defines streamjam::gtest.
function(streamjam_define_public_targets library include_folder)
  target_include_directories(${library} INTERFACE ${include_folder})
  target_compile_features(${library} INTERFACE cxx_std_17)
  # A run's process is the user's program again, which host/library/before_main.cpp takes over. --undefined
  # keeps a main() that comes from an archive, as gtest_main's does.
  target_link_options(${library} INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<HOST_LINK:LINKER:--wrap=main$<COMMA>--undefined=main>>")
  add_library(streamjam::streamjam ALIAS ${library})

  add_library(streamjam_gtest INTERFACE)
  add_library(streamjam::gtest ALIAS streamjam_gtest)
  target_link_libraries(streamjam_gtest INTERFACE ${library})
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL streamjam_link_gmock)
endfunction()

# Last of all, since the user may bring a GoogleTest of their own at any point.
function(streamjam_link_gmock)
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  if(TARGET GTest::gmock)
    target_link_libraries(streamjam_gtest INTERFACE GTest::gmock)
  endif()
endfunction()

# streamjam_add_functions(<target> <source>...)
function(streamjam_add_functions target)
  string(MD5 batch "${ARGN}")
  string(SUBSTRING ${batch} 0 6 batch)
  set(objects ${target}_${batch})
  foreach(default_stream legacy per-thread)
    set(build ${objects}_${default_stream})
    add_library(${build} OBJECT ${ARGN})
    foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES)
      set_property(TARGET ${build} PROPERTY ${property} $<TARGET_PROPERTY:${target},${property}>)
    endforeach()
    foreach(property CXX_STANDARD CUDA_STANDARD CUDA_ARCHITECTURES POSITION_INDEPENDENT_CODE)
      get_target_property(value ${target} ${property})
      if(NOT value MATCHES "NOTFOUND$")
        set_property(TARGET ${build} PROPERTY ${property} ${value})
      endif()
    endforeach()
    set_target_properties(${build} PROPERTIES CUDA_SEPARABLE_COMPILATION OFF INTERPROCEDURAL_OPTIMIZATION OFF)
    target_compile_options(${build} PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--default-stream=${default_stream}>)
  endforeach()
  target_compile_options(${objects}_per-thread PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:-DCUDA_API_PER_THREAD_DEFAULT_STREAM;-fno-lto>")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # objcopy cannot hide the unique symbols that g++ makes of an inline function's statics.
    target_compile_options(${objects}_per-thread PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=>-fno-gnu-unique)
  endif()

  # The two builds define the same symbols. Left to it, the linker would refuse the plain ones, and would keep
  # one copy of each inline function, with one meaning of stream 0. So the second build keeps its own.
  set(private ${CMAKE_CURRENT_BINARY_DIR}/${objects}_per-thread$<CONFIG>.o)
  add_custom_command(
    OUTPUT ${private}
    COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o ${private} $<TARGET_OBJECTS:${objects}_per-thread>
    COMMAND ${CMAKE_OBJCOPY} --wildcard --localize-symbol=* ${private}
    DEPENDS ${objects}_per-thread $<TARGET_OBJECTS:${objects}_per-thread>
    COMMAND_EXPAND_LISTS VERBATIM)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${objects}_legacy> ${private})
endfunction()

# A skip needs both the words and the status. A broken driver has the status, and a bad file may come with the words.
function(streamjam_add_gpu_test name)
  add_test(NAME ${name} COMMAND sh -c [["$@" || ! echo "exit status $?"]] streamjam
                                $<TARGET_FILE:streamjam::program> run --engine cuda ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS gpu RESOURCE_LOCK gpu
                       SKIP_REGULAR_EXPRESSION "error: (no GPU|not supported here): .*exit status 3")
endfunction()

function(streamjam_add_program_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;ENGINE;WORKING_DIRECTORY" "COMMAND;OPTIONS")
  if(NOT test_NAME OR NOT DEFINED test_COMMAND OR test_UNPARSED_ARGUMENTS OR NOT "${test_ENGINE}" MATCHES "^(|cuda|model)$")
    message(FATAL_ERROR "usage: streamjam_add_test(NAME <name> COMMAND <program> [<argument>...] [ENGINE cuda|model] "
                        "[WORKING_DIRECTORY <folder>] [OPTIONS <flag>...])")
  endif()
  list(POP_FRONT test_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  set(words ${test_OPTIONS} -- ${program} ${test_COMMAND})
  if(test_ENGINE STREQUAL cuda)
    streamjam_add_gpu_test(${test_NAME} ${words})
  elseif(test_ENGINE)
    add_test(NAME ${test_NAME} COMMAND $<TARGET_FILE:streamjam::program> run --engine ${test_ENGINE} ${words})
  else()
    add_test(NAME ${test_NAME} COMMAND $<TARGET_FILE:streamjam::program> run ${words})
  endif()
  if(test_WORKING_DIRECTORY)
    set_tests_properties(${test_NAME} PROPERTIES WORKING_DIRECTORY ${test_WORKING_DIRECTORY})
  endif()
endfunction()

# streamjam_add_test(NAME <name> COMMAND <program> [<argument>...] [ENGINE cuda|model]
#                    [WORKING_DIRECTORY <folder>] [OPTIONS <flag>...])
# streamjam_add_test(<file>... [CHECK | MODEL] [PREFIX <text>] [OPTIONS <flag>...])
function(streamjam_add_test)
  if("NAME" IN_LIST ARGV AND "COMMAND" IN_LIST ARGV)
    streamjam_add_program_test(${ARGV})
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 0 test "CHECK;MODEL" PREFIX OPTIONS)
  if(NOT test_UNPARSED_ARGUMENTS OR (test_CHECK AND test_MODEL))
    message(FATAL_ERROR "usage: streamjam_add_test(<file>... [CHECK | MODEL] [PREFIX <text>] [OPTIONS <flag>...])")
  endif()
  if(test_CHECK)
    set(way check)
    set(command check)
  elseif(test_MODEL)
    set(way model)
    set(command run --engine model)
  else()
    set(way gpu)
  endif()
  if(NOT DEFINED test_PREFIX)
    set(test_PREFIX streamjam.)
  endif()
  foreach(file IN LISTS test_UNPARSED_ARGUMENTS)
    string(REGEX REPLACE "/+$" "" file ${file})
    cmake_path(GET file STEM LAST_ONLY stem)
    set(name ${test_PREFIX}${stem}.${way})
    if(way STREQUAL gpu)
      streamjam_add_gpu_test(${name} ${file} ${test_OPTIONS})
    else()
      add_test(NAME ${name} COMMAND $<TARGET_FILE:streamjam::program> ${command} ${file} ${test_OPTIONS})
    endif()
    set_tests_properties(${name} PROPERTIES WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  endforeach()
endfunction()
