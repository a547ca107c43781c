#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

// A hook has the name of a function of the C library, and ends by calling the definition that it hides.
namespace streamjam::inject {

using SymbolLookup = void* (*)(void* library, const char* name) noexcept;

/// The C library's own dlsym.
SymbolLookup real_dlsym();
/// The definition that comes after this library's, or nullptr.
void* find_next(const char* name);

template <std::size_t Size>
struct FunctionName {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): it is made from a literal.
  constexpr FunctionName(const char (&name)[Size]) { std::ranges::copy(name, letters.begin()); }
  std::array<char, Size> letters{};
};

/// Looks a function up as the library loads, since a lookup takes the loader's lock. Another library's
/// constructor may call a hook sooner, and then the lookup is made at that call.
template <FunctionName Name>
class Next {
 public:
  static void* address() {
    static_cast<void>(&found_at_load);
    void* known = found.load(std::memory_order_relaxed);
    return known != nullptr ? known : find();
  }

 private:
  [[gnu::noinline, gnu::cold]] static void* find() { return found = find_next(Name.letters.data()); }

  static inline constinit std::atomic<void*> found = nullptr;
  static inline void* const found_at_load = find();
};

}  // namespace streamjam::inject

#define STREAMJAM_NEXT(function) \
  reinterpret_cast<decltype(&::function)>(::streamjam::inject::Next<#function>::address())

/// Marks a definition that the program is to see.
#define STREAMJAM_HOOK extern "C" [[gnu::visibility("default")]]
