#include "host/stand_in/refusals.hpp"

#include <unistd.h>

#include <algorithm>

#include "common/stand_in/link.hpp"
#include "common/text/format.hpp"
#include "host/process/start_process.hpp"
#include "host/symbols/elf_file.hpp"

namespace streamjam::stand_in {

Linking Linking::of(const std::string& program) {
  const auto paths = paths_for_program(program);
  const auto path =
      std::ranges::find_if(paths, [](const std::string& one) { return access(one.c_str(), X_OK) == 0; });
  const auto file = path != paths.end() ? watched::ElfFile::open(*path) : std::nullopt;
  Elf_Scn* const dynamic = file ? file->section(".dynamic") : nullptr;
  GElf_Shdr header{};
  if (!file || dynamic == nullptr || gelf_getshdr(dynamic, &header) == nullptr) return {};

  Linking linking;
  GElf_Dyn entry{};
  for (int index = 0; gelf_getdyn(elf_getdata(dynamic, nullptr), index, &entry) != nullptr; ++index) {
    const char* needed =
        entry.d_tag == DT_NEEDED ? elf_strptr(file->get(), header.sh_link, entry.d_un.d_val) : nullptr;
    if (needed == nullptr) continue;
    if (std::string_view(needed).starts_with("libcudart.so")) linking.runtime = needed;
    if (linking.refused_library.empty()) linking.refused_library = stand_in::refused_library(needed);
  }
  // nvcc puts the kernels that it registers with the runtime in this section.
  linking.has_static_runtime = linking.runtime.empty() && file->section(".nvFatBinSegment") != nullptr;
  return linking;
}

std::string because_it_needs(std::string_view library) {
  return text("it needs {}, which works only on a real GPU; run it with '--engine cuda'", library);
}

std::string because_of_static_runtime() {
  return "it has NVIDIA's static CUDA runtime inside; build it with 'nvcc -cudart shared', or in CMake with "
         "-DCMAKE_CUDA_RUNTIME_LIBRARY=Shared";
}

std::string because_of_real_runtime(std::string_view modelled) {
  return text(
      "it has loaded NVIDIA's own CUDA runtime; build it and its libraries with 'nvcc -cudart shared', or in "
      "CMake with -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared, so that they need {}",
      modelled);
}

std::string because_of_runtime_version(std::string_view linked, std::string_view modelled) {
  return text(
      "it needs {}, and this streamjam has a stand-in only for {}; build both with one major version "
      "of the CUDA Toolkit",
      linked, modelled);
}

}  // namespace streamjam::stand_in
