// The static libraries of elfutils 0.192, which Debian 13 has, call these functions but do not contain them.
// Each takes a struct that begins with the root of a tree of <search.h>. They take no lock, since each file
// that we open is used by one thread at a time.

#include <elfutils/version.h>

#if _ELFUTILS_VERSION == 192
#include <search.h>

#include <utility>

extern "C" {

[[gnu::weak]] void eu_search_tree_init(void** root) {
  *root = nullptr;
}

[[gnu::weak]] void* eu_tsearch(const void* key, void** root, int (*order)(const void*, const void*)) {
  return tsearch(key, root, order);
}

[[gnu::weak]] void* eu_tfind(const void* key, void** root, int (*order)(const void*, const void*)) {
  return tfind(key, root, order);
}

[[gnu::weak]] void* eu_tdelete(const void* key, void** root, int (*order)(const void*, const void*)) {
  return tdelete(key, root, order);
}

[[gnu::weak]] void eu_tdestroy(void** root, void (*release)(void*)) {
  tdestroy(std::exchange(*root, nullptr), release);
}

[[gnu::weak]] void eu_search_tree_fini(void** root, void (*release)(void*)) {
  eu_tdestroy(root, release);
}
}
#endif
