#include "tests/symbols/recorded.hpp"

namespace streamjam::testing {
namespace {

using watched::demangled;
using watched::is_nvidia_library;
using watched::short_name;

TEST(Symbols, AreShortenedToTheirNames) {
  EXPECT_EQ(short_name(demangled("_Z7consumePVKii")), "consume");
  EXPECT_EQ(short_name(demangled("f")), "f");
  EXPECT_EQ(short_name("void (anonymous namespace)::late<unsigned int>(int volatile*)"),
            "late<unsigned int>");
  EXPECT_EQ(short_name("void at::native::kernel<" + std::string(99, 'T') + ">(int)"),
            "at::native::kernel<...>");
  EXPECT_EQ(short_name("std::_V2::condition_variable_any::notify_all()"),
            "std::condition_variable_any::notify_all");
  EXPECT_EQ(short_name("Pool::name[abi:cxx11]() const &"), "Pool::name");
  EXPECT_EQ(short_name("decltype (({parm#1}.x)>(0)) positive<P>(P)"), "positive<P>");
  EXPECT_EQ(short_name("_GLOBAL__N__e312bb93_6_app_cu_64171152::work(int)"), "work");
  EXPECT_EQ(short_name(""), "");
}

TEST(Symbols, OfOperatorsKeepTheirSigns) {
  EXPECT_EQ(short_name("Job::operator()(int) const"), "Job::operator()");
  EXPECT_EQ(short_name("bool operator< <Key>(Key, Key)"), "operator< <Key>");
  EXPECT_EQ(short_name("Log::operator<<(int)"), "Log::operator<<");
  EXPECT_EQ(short_name("Handle::operator unsigned int() const"), "Handle::operator unsigned int");
  EXPECT_EQ(short_name("operator_table()"), "operator_table");
}

TEST(Symbols, OfLambdasNameTheFunctionThatHoldsThem) {
  EXPECT_EQ(short_name("forum(bool)::{lambda()#1}::operator()() const [clone .isra.0]"), "lambda in forum");
  EXPECT_EQ(short_name("Pool::run() const::{lambda(void*)#2}::_FUN(void*)"), "lambda in Pool::run");
  EXPECT_EQ(short_name(
                "auto f()::{lambda()#1}::operator()() const::{lambda(auto:1)#1}::operator()<int>(int) const"),
            "lambda in f");
  EXPECT_EQ(short_name("main::$_0::operator()() const"), "lambda in main");
  EXPECT_EQ(short_name("void each<main::{lambda()#1}>(main::{lambda()#1})"), "each<...>");
}

TEST(NvidiaLibraries, AreTheDriverAndTheLibrariesButNotTheRuntime) {
  for (const char* path :
       {"/usr/lib/libcuda.so.580.65", "/x/libcublasLt.so.13", "/x/libcudnn_ops.so.9", "/x/libnccl.so.2"})
    EXPECT_TRUE(is_nvidia_library(path)) << path;
  for (const char* path :
       {"/x/libcudart.so.13", "/x/libcurl.so.4", "/x/libtorch_cuda.so", "/libcublas/app", ""})
    EXPECT_FALSE(is_nvidia_library(path)) << path;
}

}  // namespace
}  // namespace streamjam::testing
