// Files that describe kernels, and programs that the stand-in cannot run.

#include "tests/stand_in/modelled.hpp"

namespace streamjam::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

TEST_F(Modelled, ADescriptionReadsStructsVariablesAndLaunchNumbers) {
  const Exit exit = watch("-- cases described", R"(
  finish: {sets: {at: {arg: 0, offset: 8}, to: {arg: 0, offset: 4, bytes: 2}}}
  plain:
    - {when: {launch: 2, arg0: 5}, waits: begun, announces: [begun, begun], sets: [{at: arrivals, adds: 100}, {at: arg1, to: arg0}]}
    - {takes: [1us, 2us], sets: {at: arrivals, adds: 1}}
)");
  EXPECT_EQ(exit.out, "-7 5 102\ndone\n") << exit.err;
}

TEST_F(Modelled, AMistakeInADescriptionIsRefusedWithItsPlace) {
  for (const auto& [more, message] : std::map<std::string, std::string>{
           {"  stage: {takse: 1ms}", "k.yaml:6:11: error: unknown key 'takse'; did you mean 'takes'?"},
           {"  stage: {takes: 5}", "k.yaml:6:18: "},
           {"  stage: {takes: [2ms, 1ms]}", "the shorter time of a range comes first"},
           {"  stage: {waits: arg0}", "write {at: arg0}"},
           {"  stage: {waits: redy, sets: ready}", "no kernel sets the flag 'redy'; did you mean 'ready'?"},
           {"  stage: {sets: {at: arg0, to: 1, adds: 1}}", "give either 'to' or 'adds'"},
           {"  stage: [{takes: 1ms}, {takes: 2ms}]", "this case can never hold"},
           {"gpus: 17", "over the limit of 16"},
           {"  stag: {}", "k.yaml:6:3: error: unknown kernel 'stag'; did you mean 'stage'?"},
           {"  finnish: {}", "did you mean 'finish'?"},
           {"  stage: {waits: {at: arg0}}", "k.yaml:6:23: error: the kernel stage has no arg0"},
           {"  finish: {waits: {at: arivals}}", "did you mean 'arrivals'?"},
           {"  finish: {when: {arg1: 1}}", "arg1 of the kernel pipeline::finish is of type double"}}) {
    const Exit exit = watch("--kill -- cases described", more);
    EXPECT_EQ(exit.status, 2) << more;
    EXPECT_THAT(exit.err, HasSubstr(message));
  }
}

TEST_F(Modelled, AFileOfKernelsHasAVersionAndNeedsTheModel) {
  write("empty.yaml", "");
  EXPECT_THAT(shell("streamjam watch --engine model --kernels empty.yaml -- true").err,
              HasSubstr("empty.yaml: error: this file describes nothing"));
  write("new.yaml", "version: 2\nother: 1\n");
  EXPECT_THAT(shell("streamjam watch --engine model --kernels new.yaml -- true").err,
              HasSubstr("needs a newer streamjam"));
  EXPECT_THAT(shell("streamjam watch --kernels new.yaml -- true").err, HasSubstr("needs --engine model"));
}

TEST_F(Modelled, TheSchemaHasEveryKey) {
  const json schema = json::parse(shell("streamjam schema --kernels").out);
  EXPECT_TRUE(
      schema["properties"]["kernels"]["additionalProperties"]["anyOf"][0]["properties"].contains("waits"));
}

TEST_F(Modelled, TheStaticRuntimeIsRefusedWithItsFlag) {
  for (const std::string command : {"$static", "sh -c \"$static callback\""}) {
    const Exit exit = with_programs(
        text("static={}/hangs; streamjam watch --engine model -- {}", STREAMJAM_WATCHED_PROGRAMS, command));
    EXPECT_EQ(exit.status, 3) << exit.err;
    EXPECT_THAT(exit.err, AllOf(HasSubstr("on the model"), HasSubstr("-cudart shared")));
  }
}

TEST_F(Modelled, ALibraryOfNvidiasIsRefusedByName) {
  write("empty.cpp", "int main() {}");
  ASSERT_EQ(shell("c++ -shared -o libcudnn.so.9 empty.cpp && c++ -shared -o libnccl.so.2 empty.cpp && "
                  "c++ -o linked empty.cpp -Wl,--no-as-needed -L. -l:libnccl.so.2")
                .status,
            0);
  for (const auto& [command, library] :
       {std::pair{"./linked", "needs NCCL"}, {"cases loads-a-library", "needs cuDNN"}}) {
    const Exit exit = watch(text("-- {}", command));
    EXPECT_EQ(exit.status, 3);
    EXPECT_THAT(exit.err, HasSubstr(library));
  }
}

TEST_F(Modelled, ACallThatIsNotModelledIsNamedAndNoPass) {
  const Exit exit = watch("-- cases not-modelled");
  EXPECT_EQ(exit.status, 4);
  EXPECT_THAT(exit.err, HasSubstr("inconclusive: it used what the model lacks: cudaIpcGetMemHandle"));
}

TEST_F(Modelled, TheStandInFindsNoGpuUnlessItWasAskedFor) {
  const Exit exit = with_programs("LD_LIBRARY_PATH=$(dirname $(command -v streamjam))/model hangs callback");
  EXPECT_THAT(exit.err, AllOf(HasSubstr("works only under"), HasSubstr("cudaErrorNoDevice")));
}

}  // namespace
}  // namespace streamjam::testing
