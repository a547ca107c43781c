#include "common/journal/shared_memory.hpp"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

namespace streamjam {
namespace {

[[noreturn]] void close_and_throw(int descriptor, const char* action) {
  const int error = errno;
  close(descriptor);
  throw std::system_error(error, std::generic_category(), action);
}

int create_descriptor(std::size_t bytes) {
  const int descriptor = memfd_create("streamjam", MFD_CLOEXEC);
  if (descriptor < 0 || ftruncate(descriptor, static_cast<off_t>(bytes)) != 0) {
    close_and_throw(descriptor, "cannot create shared memory");
  }
  return descriptor;
}

}  // namespace

SharedMemory SharedMemory::create(std::size_t bytes) {
  return SharedMemory(create_descriptor(bytes));
}

SharedMemory SharedMemory::holding(std::string_view content) {
  const int descriptor = create_descriptor(content.size());
  if (write(descriptor, content.data(), content.size()) != std::ssize(content))
    close_and_throw(descriptor, "cannot fill shared memory");
  return SharedMemory(descriptor);
}

SharedMemory::SharedMemory(int descriptor) : descriptor_(descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) close_and_throw(descriptor, "cannot find shared memory");
  const auto size = static_cast<std::size_t>(status.st_size);
  void* address = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  if (address == MAP_FAILED) close_and_throw(descriptor, "cannot map shared memory");
  bytes_ = {static_cast<std::byte*>(address), size};
}

SharedMemory::~SharedMemory() {
  munmap(bytes_.data(), bytes_.size());
  close(descriptor_);
}

}  // namespace streamjam
