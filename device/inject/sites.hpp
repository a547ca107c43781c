#pragma once

#include <unordered_map>
#include <vector>

#include "device/inject/journal_writer.hpp"

namespace streamjam::inject {

/// From now on a site leaves out the innermost frames that are in the module with this address.
void skip_frames_in(const void* module);

/// The site of the present stack, or no_id. It takes microseconds, but neither allocates nor locks a mutex.
/// `function` is an offset into the journal's text.
Id unwind_site(std::uint32_t function);

/// One thread's sites. A stack is unwound once. After that it is known by its depth, and by the return
/// addresses that stand where they stood.
class SiteCache {
 public:
  struct ReturnAddress {
    const std::uintptr_t* slot = nullptr;
    std::uintptr_t value = 0;
  };

  Id find(std::uint32_t function);

 private:
  struct Known {
    std::uint32_t function;
    Id site;
    /// Innermost first, so that each one that matches shows that the next slot is still on the stack.
    std::vector<ReturnAddress> addresses;
  };

  std::unordered_map<const void*, std::vector<Known>> by_depth_;
};

}  // namespace streamjam::inject
