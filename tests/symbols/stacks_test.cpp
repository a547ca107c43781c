#include "tests/symbols/recorded.hpp"

namespace streamjam::testing {
namespace {

using NativeStack = EachBuild;
INSTANTIATE_TEST_SUITE_P(Built, NativeStack, ::testing::Values("plain", "optimized", "dwarf4", "clang"), name_of_build);

TEST_P(NativeStack, HasInlinedFramesWithQualifiedNamesAndNoStartUp) {
  const Location found = locate_in(program(), "inlined");
  const std::string file = STREAMJAM_STACK_SOURCES "/stacks.cpp";
  EXPECT_THAT(found.stack, ElementsAre(StackFrame{"app::Queue::drain", file, line_marked("drain"), false, true},
                                       StackFrame{"app::serve", file, line_marked("serve"), false, true},
                                       StackFrame{"main", file, line_marked("main"), false, true}));
  EXPECT_EQ(found.function, "app::Queue::drain");
  EXPECT_EQ(found.file, file);
  EXPECT_EQ(found.line, line_marked("drain"));
  EXPECT_EQ(found.call, "print_stack");
}

TEST_P(NativeStack, NamesALambdaAfterItsFunction) {
  const Location found = locate_in(program(), "thread");
  EXPECT_THAT(users_functions_of(found), ElementsAre("lambda in app::in_thread"));
  EXPECT_EQ(found.line, line_marked("job"));
  EXPECT_THAT(functions_of(found), Each(Not(::testing::EndsWith("_M_invoke"))));
  EXPECT_THAT(found.stack.back().file, Not(::testing::HasSubstr("libc.so")));
}

TEST_P(NativeStack, KeepsTheStandardLibrarysFrames) {
  const Location found = locate_in(program(), "future");
  EXPECT_THAT(functions_of(found), Contains("std::future<void>::get"));
  EXPECT_THAT(users_functions_of(found), ElementsAre("lambda in app::in_future", "app::in_future", "main"));
}

TEST_P(NativeStack, HasTheFunctionsThatEndedInTailCalls) {
  const Location found = locate_in(program(), "tail");
  ASSERT_THAT(functions_of(found), ElementsAre("app::last_hop", "app::first_hop", "main"));
  EXPECT_EQ(found.stack[0].line, line_marked("last hop"));
  EXPECT_EQ(found.stack[1].line, line_marked("first hop"));
}

TEST(NativeStackWithTwoWays, HasNeitherChainOfTailCalls) {
  EXPECT_THAT(functions_of(locate_in(stack_program("optimized"), "either")), ElementsAre("main"));
}

TEST_P(NativeStack, HasNoSignalTrampoline) {
  const auto frames = addresses_from(program(), "signal");
  ASSERT_GT(frames.size(), 2);
  const Location found = Symbols().locate({.frames = frames});
  EXPECT_THAT(users_functions_of(found), ElementsAre("app::on_signal", "main"));
  auto without_trampoline = frames;
  without_trampoline.erase(without_trampoline.begin() + 1);
  EXPECT_EQ(found.stack, Symbols().locate({.frames = without_trampoline}).stack);
}

TEST_P(NativeStack, NamesCallbacks) {
  const auto starts = addresses_from(program(), "callbacks");
  Symbols symbols;
  const std::string file = STREAMJAM_STACK_SOURCES "/stacks.cpp";
  EXPECT_EQ(symbols.function_at(starts.at(0)),
            (StackFrame{"lambda in app::print_callbacks", file, line_marked("callback"), false, true}));
  EXPECT_EQ(symbols.function_at(starts.at(1)), (StackFrame{"app::on_signal", file, line_marked("on_signal"), false, true}));
}

TEST_P(NativeStack, NamesVariablesAndTheirMembers) {
  const auto addresses = addresses_from(program(), "variables");
  Symbols symbols;
  EXPECT_EQ(symbols.variable_at(addresses.at(0)), "app::pool.m");
  EXPECT_EQ(symbols.variable_at(addresses.at(1)), "app::pool.shards[2].m");
  EXPECT_EQ(symbols.variable_at(addresses.at(2)), "app::print_variables::guard");
  EXPECT_EQ(symbols.variable_at({program(), 1}), "");
}

using CudaStack = EachBuild;
INSTANTIATE_TEST_SUITE_P(Built, CudaStack, ::testing::Values("nvcc0", "nvcc2"), name_of_build);

TEST_P(CudaStack, OfALaunchIsPastTheStubAndTheKernelsHostFunction) {
  for (const char* kernel : {"kernels::nms", ""}) {
    const Location found =
        Symbols().locate({.call = "cuLaunchKernel", .kernel = kernel, .frames = addresses_from(program(), "launch")});
    EXPECT_THAT(users_functions_of(found), ElementsAre("launch", "main"));
    EXPECT_EQ(found.line, line_marked("launch", "cuda_stacks.cu"));
    EXPECT_EQ(found.call, "cudaLaunchKernel");
  }
}

TEST_P(CudaStack, HasALambdaThatJumpedIntoTheRuntime) {
  const Location found = locate_in(program(), "free", "cuMemFree_v2");
  EXPECT_EQ(found.call, "cudaFree");
  EXPECT_EQ(found.function, "lambda in free_resident");
  EXPECT_EQ(found.line, line_marked("free", "cuda_stacks.cu"));
}

TEST_P(CudaStack, KeepsTheNameOfAWaitOnTheHost) {
  EXPECT_EQ(locate_in(program(), "free", "pthread_mutex_lock").call, "pthread_mutex_lock");
}

TEST_P(CudaStack, BlamesNoLambdaForACallThroughAPointer) {
  const Location found = locate_in(program(), "pointer", "cuDevicePrimaryCtxReset");
  EXPECT_EQ(found.call, "cudaDeviceReset");
  EXPECT_THAT(functions_of(found), Not(Contains("lambda in reset_in_thread")));
}

TEST(CudaStackWithTwoJumps, HasNeither) {
  if (!std::filesystem::exists(stack_program("nvcc2"))) GTEST_SKIP() << "It was not built.";
  const Location found = locate_in(stack_program("nvcc2"), "either", "cuStreamSynchronize");
  EXPECT_EQ(found.call, "cudaStreamSynchronize");
  EXPECT_THAT(users_functions_of(found), IsEmpty());
  EXPECT_EQ(found.function, "cudaStreamSynchronize");
}

}  // namespace
}  // namespace streamjam::testing
