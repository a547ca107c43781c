#include "common/python/memory.hpp"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace streamjam::cpython {
namespace {

/// The kernel reads a signal mask before it refuses the operation, so its error tells whether it could.
bool is_readable(Address address) {
  constexpr int no_such_operation = -1;
  constexpr Address mask_size = 8;
  const Address mask = address & ~(mask_size - 1);
  return mask != 0 && syscall(SYS_rt_sigprocmask, no_such_operation, mask, nullptr, mask_size) != 0 &&
         errno == EINVAL;
}

bool try_to_copy(void* to, pid_t process, Address from, std::size_t size) {
  const iovec target{to, size};
  const iovec source{pointer_to(from), size};
  // The process's id would not do once its main thread has ended.
  const ssize_t copied = process_vm_readv(process != 0 ? process : gettid(), &target, 1, &source, 1, 0);
  if (copied >= 0 || errno == EFAULT || process != 0) return std::cmp_equal(copied, size);
  // Some kernels lack that call. No copy is longer than a page, so its two ends are all there is to test.
  if (!is_readable(from) || !is_readable(from + size - 1)) return false;
  std::memcpy(to, source.iov_base, size);
  return true;
}

}  // namespace

void copy_carefully(void* to, pid_t process, Address from, std::size_t size) {
  const int earlier_errno = errno;
  if (!try_to_copy(to, process, from, size)) std::memset(to, 0, size);
  errno = earlier_errno;
}

}  // namespace streamjam::cpython
