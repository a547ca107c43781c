# A deadlock test of a real program, which needs no GPU. With -DWITH_BUG=ON the test fails.
cmake_minimum_required(VERSION 3.22)
project(service LANGUAGES CXX CUDA)
option(WITH_BUG "Put the deadlock back" OFF)

find_package(streamjam 0.1 REQUIRED)
enable_testing()

add_executable(service service.cu)
target_compile_definitions(service PRIVATE $<$<BOOL:${WITH_BUG}>:WITH_BUG>)
target_compile_features(service PRIVATE cuda_std_17)
# The model stands in for the shared runtime, and reports take their lines from the debug information.
set_target_properties(service PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
target_compile_options(service PRIVATE -g)

streamjam_add_test(NAME service.does_not_hang COMMAND service ENGINE model)
