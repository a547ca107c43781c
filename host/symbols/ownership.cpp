#include "host/symbols/ownership.hpp"

#include <array>
#include <cctype>

#include "host/symbols/names.hpp"
#include "host/symbols/symbols.hpp"

namespace streamjam::watched {
namespace {

std::string_view last_part_of(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

bool is_in_python_package(std::string_view path) {
  return contains_any(path, {"/site-packages/", "/dist-packages/"});
}

bool is_in_python_library(std::string_view path) {
  return contains_any(path, {"/lib/python3", "/lib64/python3"}) && !is_in_python_package(path);
}

/// Whether a file is lib<name>.so, or that with a version or a suffix such as "Lt" or "_ops".
bool is_library_named(std::string_view file, std::initializer_list<std::string_view> names) {
  if (!file.starts_with("lib")) return false;
  file.remove_prefix(3);
  return std::ranges::any_of(names, [file](std::string_view name) {
    return file.starts_with(name) && file.size() > name.size() && std::islower(file[name.size()]) == 0;
  });
}

/// The functions that nvcc calls for <<<>>>, besides cudaLaunchKernel.
bool is_part_of_launch(std::string_view name) {
  return starts_with_any(name, {"__cudaLaunchKernel", "__cudaGetKernel", "__cudaPushCallConfiguration"});
}

}  // namespace

ModuleKind kind_of_module(std::string_view path) {
  const std::string_view file = last_part_of(path);
  if (starts_with_any(file, {"libc.so", "libpthread.so", "ld-linux", "ld-musl"})) return ModuleKind::c_library;
  if (is_library_named(file, {"cudart"})) return ModuleKind::cuda_runtime;
  if (starts_with_any(file, {"libcuda.so", "libnvidia-", "libnpp", "libcudadebugger"}) ||
      is_library_named(file, {"cublas", "cudnn", "cufft", "cufftw", "cufile", "cupti", "curand", "cusolver", "cusparse",
                              "cutensor", "nccl", "nvrtc", "nvJitLink", "nvjpeg", "nvinfer", "nvshmem", "nvcuvid"}))
    return ModuleKind::nvidia;
  if (file == "python" || starts_with_any(file, {"python3", "libpython3"}) || is_in_python_library(path))
    return ModuleKind::interpreter;
  const bool is_runtime = is_library_named(file, {"stdc++", "c++", "c++abi", "gcc_s", "gomp", "omp", "iomp5", "tbb", "boost",
                                                  "ffi", "torch", "c10", "streamjam"});
  const bool is_installed = is_in_python_package(path) ||
                            starts_with_any(path, {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "linux-vdso", "["});
  return path.empty() || is_runtime || is_installed ? ModuleKind::other_library : ModuleKind::users;
}

bool is_nvidia_library(const std::string& module) {
  return kind_of_module(module) == ModuleKind::nvidia;
}

bool is_library_source(std::string_view path) {
  const std::string_view file = last_part_of(path);
  return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/local/cuda"}) || is_in_python_package(path) ||
         contains_any(path, {"/include/c++/", "/include/boost/", "-linux/include/", "/sysroot/usr/include/",
                             "/include/crt/", "/include/cccl/", "/include/thrust/", "/include/cub/", "/include/cuda/std/"}) ||
         file == "cuda_runtime.h" || file.ends_with(".cudafe1.stub.c") || file == "nvcc_internal_extended_lambda_implementation";
}

bool is_library_function(std::string_view name) {
  if (name.starts_with(lambda_prefix)) name.remove_prefix(lambda_prefix.size());
  return starts_with_any(name, {"std::", "__gnu_cxx::", "__cxxabiv1::", "__cxa_", "__gthread", "__glibcxx_",
                                "execute_native_thread_routine", "boost::", "thread_proxy", "GOMP_", "gomp_", "thrust::", "cub::",
                                "__cuda", "cudart::", "__nv_", "cudaLaunchKernel<"}) ||
         contains_any(name, {"__device_stub_"});
}

bool is_scrambled(std::string_view symbol) {
  return starts_with_any(symbol, {"libcudart_static_", "__cudart"});
}

bool is_cuda_api_name(std::string_view name) {
  if (is_part_of_launch(name)) return true;
  const auto capital = std::ranges::find_if(name, [](unsigned char letter) { return std::islower(letter) == 0; });
  if (capital == name.end() || std::isupper(static_cast<unsigned char>(*capital)) == 0) return false;
  const std::string_view prefix(name.begin(), capital);
  return std::ranges::any_of(std::array{"cu", "cuda", "cublas", "cudnn", "cufft", "curand", "cusolver", "cusparse",
                                        "cutensor", "nccl", "nvjpeg", "nvrtc"},
                             [prefix](const char* known) { return prefix == known; });
}

std::string as_written(std::string_view api_name) {
  if (is_part_of_launch(api_name)) return "cudaLaunchKernel";
  for (const std::string_view suffix : {"_ptsz", "_ptds", "_v1", "_v2", "_v3", "_v4"})
    api_name = api_name.substr(0, api_name.find(suffix));
  return std::string(api_name);
}

PythonOwner owner_of_python_file(std::string_view path) {
  if (is_in_python_package(path)) return PythonOwner::package;
  if (is_in_python_library(path) || path.starts_with("<frozen ")) return PythonOwner::standard_library;
  return PythonOwner::user;
}

}  // namespace streamjam::watched
