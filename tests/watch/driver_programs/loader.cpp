// Usage: loader CASE LIBRARY. It links no driver, and reaches one in the ways that runtimes and plugins do.

#include <cuda.h>
#include <dlfcn.h>

#include <iostream>
#include <map>

namespace {

template <typename Function>
Function* find(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

void show_lookup(void* library, const char* name) {
  const bool is_found = dlsym(library, name) != nullptr;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  std::cout << name << ' ' << is_found << (dlerror() != nullptr) << '\n';
}

void lookups(const char* neighbour) {
  for (void* scope : {RTLD_DEFAULT, RTLD_NEXT, dlopen(nullptr, RTLD_LAZY)}) {
    for (const char* name : {"cuInit", "cuNothing", "Py_Nothing", "malloc"}) show_lookup(scope, name);
  }
  void* library = dlopen(neighbour, RTLD_LAZY);
  for (const char* name : {"cuInit", "cuMemAlloc_v2", "cuFutureFunction", "cuNeighbour", "call_driver"}) {
    show_lookup(RTLD_DEFAULT, name);
    show_lookup(library, name);
    for (const char* way : {"finds_by_default", "finds_next"})
      std::cout << find<bool(const char*)>(library, way)(name);
  }
  std::cout << ' ' << find<int()>(library, "cuNeighbour")() << '\n';
}

/// As the CUDA runtime does.
void entry_points(const char* driver) {
  auto* get = find<decltype(cuGetProcAddress)>(dlopen(driver, RTLD_LAZY), "cuGetProcAddress_v2");
  const auto entry_point = [&](const char* name, int version, cuuint64_t flags = 0) {
    void* found = nullptr;
    get(name, &found, version, flags, nullptr);
    return reinterpret_cast<CUresult (*)(long, long)>(found);
  };
  get("cuGetProcAddress", reinterpret_cast<void**>(&get), 12000, 0, nullptr);
  entry_point("cuInit", 2000)(0, 0);
  long context = 0;
  entry_point("cuDevicePrimaryCtxRetain", 7000)(reinterpret_cast<long>(&context), 0);
  entry_point("cuCtxSetCurrent", 4000)(context, 0);
  entry_point("cuStreamSynchronize", 2000)(0, 0);
  entry_point("cuStreamSynchronize", 7000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM)(0, 0);
  entry_point("cuCtxSynchronize", 13000)(0, 0);
  entry_point("cuStreamSynchronize", 99000)(0, 0);
}

template <int Flags>
void plugin(const char* neighbour) {
  std::cout << find<int()>(dlopen(neighbour, Flags), "call_driver")() << '\n';
}

}  // namespace

int main(int count, char** arguments) {
  const std::map<std::string_view, void (*)(const char*)> cases{
      {"lookups", lookups},
      {"entry-points", entry_points},
      {"plugin", plugin<RTLD_LAZY>},
      {"deep-plugin", plugin < RTLD_LAZY | RTLD_DEEPBIND > }};
  const auto chosen = cases.find(count == 3 ? arguments[1] : "");
  if (chosen == cases.end()) return 64;
  chosen->second(arguments[2]);
}
