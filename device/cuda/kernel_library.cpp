#include "device/cuda/kernel_library.hpp"

#include <utility>

#include "common/text/format.hpp"

// kernels.cu as a fat binary. The build gives its path.
asm(".pushsection .nv_fatbin, \"a\"\n"
    ".balign 8\n"
    "streamjam_kernels: .incbin \"" STREAMJAM_KERNELS_FATBIN
    "\"\n"
    ".popsection");
extern "C" const unsigned char streamjam_kernels;

namespace streamjam::cuda {

KernelLibrary::KernelLibrary() {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, &streamjam_kernels, nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  library_.reset(library);
}

const void* KernelLibrary::find(std::uint64_t stack_bytes, bool prints) const {
  return find(text("{}_{}", prints ? "print" : "work", stack_bytes).c_str());
}

const void* KernelLibrary::find(const char* name) const {
  cudaKernel_t kernel = nullptr;
  check(cudaLibraryGetKernel(&kernel, library_.get(), name), "cudaLibraryGetKernel");
  return kernel;
}

void KernelLibrary::load(const void* kernel, std::size_t shared_bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  if (std::cmp_less_equal(shared_bytes, attributes.maxDynamicSharedSizeBytes)) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(shared_bytes)),
        "cudaFuncSetAttribute");
}

}  // namespace streamjam::cuda
