// Finding the interpreter, whether it is in the executable or in a library.

#include "device/inject/python/interpreter.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>

#include "device/inject/python/code_identity.hpp"
#include "device/inject/python/python.hpp"

namespace streamjam::inject::python {
namespace {

constinit std::atomic<bool> is_found = false;
constinit std::atomic<bool> has_hidden_locks = false;
constinit std::atomic<Address> module_start = 0;
constinit std::atomic<Address> module_size = 0;
constinit std::array<char, 16> refused_version{};
constinit std::atomic<std::size_t> refused_version_size = 0;

class Symbols {
 public:
  explicit Symbols(void* library) : library_(library) {}

  [[nodiscard]] Address address(const char* name) const { return address_of(lookup_(library_, name)); }

  template <typename Function>
  bool find(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(lookup_(library_, name));
    return function != nullptr;
  }

 private:
  using Lookup = void* (*)(void*, const char*);

  void* library_;
  /// A plain call of dlsym would reach our own hook of it.
  Lookup lookup_ = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
};

/// A libpython that was loaded with RTLD_LOCAL, or nullptr.
void* open_private_libpython() {
  using Path = std::array<char, PATH_MAX>;
  Path path{};
  const auto copy_path = [](dl_phdr_info* module, std::size_t, void* found) {
    const std::string_view name = module->dlpi_name;
    if (!name.substr(name.rfind('/') + 1).starts_with("libpython")) return 0;
    name.copy(static_cast<Path*>(found)->data(), PATH_MAX - 1);
    return 1;
  };
  return dl_iterate_phdr(copy_path, &path) == 0 ? nullptr : dlopen(path.data(), RTLD_LAZY | RTLD_NOLOAD);
}

/// Notes where the module with this address lies, and keeps it loaded, since we keep pointers into it.
void adopt_module_of(const char* address) {
  dl_find_object module{};
  if (_dl_find_object(const_cast<char*>(address), &module) != 0) return;
  const char* path = module.dlfo_link_map->l_name;
  if (*path != '\0') dlopen(path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  module_start = address_of(module.dlfo_map_start);
  module_size = address_of(module.dlfo_map_end) - module_start;
}

bool find_api(const Symbols& symbols, Api& api) {
  return symbols.find(api.state_of_this_thread, "PyGILState_GetThisThreadState") &&
         (symbols.find(api.state_that_has_gil, "PyThreadState_GetUnchecked") ||
          symbols.find(api.state_that_has_gil, "_PyThreadState_UncheckedGet")) &&
         symbols.find(api.main_interpreter, "PyInterpreterState_Main") &&
         symbols.find(api.take_gil, "PyEval_RestoreThread") &&
         symbols.find(api.drop_gil, "PyEval_SaveThread") &&
         symbols.find(api.pending_exception, "PyErr_Occurred") &&
         symbols.find(api.clear_exception, "PyErr_Clear") &&
         symbols.find(api.new_string, "PyUnicode_FromString") && symbols.find(api.release, "Py_DecRef") &&
         symbols.find(api.find_in_type, "_PyType_Lookup") &&
         symbols.find(api.plain_attribute, "_PyObject_GenericGetAttrWithDict");
}

/// `version` is like "3.12.1".
void adopt(const Symbols& symbols, std::string_view version) {
  static constinit Interpreter python;
  int minor = 0;
  if (version.starts_with("3.")) std::from_chars(version.data() + 2, version.data() + version.size(), minor);
  has_hidden_locks = minor >= 13 && version != "3.13.0";
  python.runtime = symbols.address("_PyRuntime");
  python.code_type = symbols.address("PyCode_Type");
  // The structures of an alpha or a beta may differ from those of the release.
  const bool is_early = version.find_first_of("ab") != std::string_view::npos;
  const bool is_usable =
      !is_early && python.runtime != 0 && python.code_type != 0 && find_api(symbols, python.api);
  if (const auto layout =
          is_usable ? layout_of(minor, python.runtime, python.code_type, trusted_memory) : std::nullopt) {
    python.layout = *layout;
    if (layout->code_version == 0) count_freed_code(python.code_type);
    supported_interpreter = &python;
    return;
  }
  const std::string_view name = is_early ? version : version.substr(0, version.find('.', 2));
  std::size_t size = name.copy(refused_version.data(), refused_version.size() - 1);
  if (python.runtime != 0 && is_free_threaded(minor, python.runtime, trusted_memory))
    refused_version[size++] = 't';
  refused_version_size = size;
}

bool look_in(void* library) {
  const Symbols symbols(library);
  const char* (*describe)() = nullptr;
  if (!symbols.find(describe, "Py_GetVersion")) return false;
  if (is_found.exchange(true)) return true;
  // The text lies in the interpreter's own module, whereas a symbol's address may be that of a copy or a
  // stub.
  const std::string_view description = describe();
  adopt_module_of(description.data());  // NOLINT(bugprone-suspicious-stringview-data-usage): it is not read.
  adopt(symbols, description.substr(0, description.find(' ')));
  return true;
}

}  // namespace

void look_for_interpreter() {
  if (is_found) return;
  const int earlier_errno = errno;
  if (!look_in(RTLD_DEFAULT)) {
    if (void* library = open_private_libpython()) {
      look_in(library);
      dlclose(library);
    }
  }
  dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps the error for each thread.
  errno = earlier_errno;
}

std::string_view unsupported_version() {
  return {refused_version.data(), refused_version_size};
}

bool hides_free_locks() {
  return has_hidden_locks;
}

bool is_interpreter_code(const void* address) {
  const Address size = module_size.load(std::memory_order_acquire);
  return address_of(address) - module_start.load(std::memory_order_relaxed) < size;
}

}  // namespace streamjam::inject::python
