#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/driver/profile.hpp"
#include "common/stand_in/kernels.hpp"

// What passes between streamjam and the stand-in for CUDA that it puts in a program. Both come from one
// build, so none of this is a stored format.
namespace streamjam::stand_in {

/// The path of the packed Settings. Without it the stand-in finds no GPU.
inline constexpr const char* settings_variable = "STREAMJAM_MODEL";
/// The path of a file to which each process appends its notes.
inline constexpr const char* notes_variable = "STREAMJAM_MODEL_NOTES";
/// Chooses how long work takes. With 0, or without it, nothing is left to chance.
inline constexpr const char* seed_variable = "STREAMJAM_MODEL_SEED";

struct Settings {
  Profile profile;
  std::vector<KernelDescription> kernels;
  std::uint64_t gpus = 1;
};

std::string pack(Settings settings);
/// Throws std::runtime_error unless the bytes came from this version's `pack`.
Settings unpack(std::string_view bytes);

/// A note is one line: its kind, the process, and then its fields, all divided by tabs.
enum class NoteKind : std::uint8_t {
  started,
  /// The name of a kernel that the program has. These are noted only if some kernels are described.
  kernel,
  /// The name of a description that fits some kernel.
  matched,
  /// The line and column in a description that does not fit its kernel, and why.
  misfit,
  /// The name of a kernel that has been launched, and that nothing describes.
  undescribed,
  /// The name of a call, or words for a use of one.
  not_modelled,
  /// The name of a library that cannot work on the stand-in.
  needs,
  /// NVIDIA's own runtime is in the program.
  real_runtime,
  /// For each kernel that is running: its name, its launch's number, its blocks and their threads.
  running,
};

constexpr std::string_view name_of(NoteKind value) {
  switch (value) {
    case NoteKind::started: return "started";
    case NoteKind::kernel: return "kernel";
    case NoteKind::matched: return "matched";
    case NoteKind::misfit: return "misfit";
    case NoteKind::undescribed: return "undescribed";
    case NoteKind::not_modelled: return "not-modelled";
    case NoteKind::needs: return "needs";
    case NoteKind::real_runtime: return "real-runtime";
    case NoteKind::running: return "running";
  }
  return {};
}

/// If a library with this file name cannot work on the stand-in, the name by which users know it. Otherwise
/// empty. These libraries bring kernels whose results they rely on, and most have a static runtime inside.
inline std::string_view refused_library(std::string_view file) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 11> libraries{{
      {"libtorch_cuda", "PyTorch"},
      {"libc10_cuda", "PyTorch"},
      {"libcublas", "cuBLAS"},
      {"libcudnn", "cuDNN"},
      {"libnccl", "NCCL"},
      {"libcufft", "cuFFT"},
      {"libcurand", "cuRAND"},
      {"libcusolver", "cuSOLVER"},
      {"libcusparse", "cuSPARSE"},
      {"libcutensor", "cuTENSOR"},
      {"libnvinfer", "TensorRT"},
  }};
  const auto* found = std::ranges::find_if(libraries, [&](auto row) { return file.starts_with(row.first); });
  return found != libraries.end() ? found->second : std::string_view();
}

}  // namespace streamjam::stand_in
