#pragma once

#include <cuda.h>

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "common/stand_in/kernels.hpp"
#include "device/stand_in/machine/memory.hpp"
#include "device/stand_in/machine/signature.hpp"

namespace streamjam::stand_in {

/// The stand-in reads no device code. It knows a module only by the names that the program uses.
struct Module {
  /// It tells what a context has loaded from what it has not, though an address may be used again.
  std::uint64_t number = 0;
  /// If the module was loaded from PTX, that text.
  std::string ptx;
};

struct Variable {
  std::shared_ptr<Module> module;
  Signature signature;
  std::size_t bytes = 0;
  /// Each context has its own, once it is used there.
  std::map<const Context*, std::weak_ptr<Allocation>> copies;
};

struct Kernel {
  /// How one of its description's operands is read.
  struct Reading {
    std::uint64_t bytes = 0;
    bool is_signed = true;
    /// For an address, the word there.
    std::uint64_t word_bytes = 0;
    bool is_word_signed = true;
    std::shared_ptr<Variable> variable;
  };

  std::shared_ptr<Module> module;
  std::uint64_t number = 0;
  Signature signature;
  /// Null if nothing describes it, or if its description does not fit it.
  const KernelDescription* description = nullptr;
  std::vector<Reading> readings;
  /// Until its first launch, `readings` is empty, since its module's variables may be registered after it.
  bool has_been_launched = false;
  /// It makes the choices of a seed differ from one kernel to another.
  std::uint64_t salt = 0;
  std::uint64_t starts = 0;
  std::map<CUfunction_attribute, int> attributes;
};

/// The modules, kernels and variables of the process. The runtime registers them before CUDA has started.
class Code {
 public:
  CUmodule add_module(std::string ptx = {});
  void remove_module(CUmodule handle);
  /// The runtime gives the address of the host's function or variable as `handle`. If that is null, the
  /// kernel gets one, which it keeps when it is asked for again.
  CUfunction add_kernel(CUmodule module, const char* name, const void* handle = nullptr);
  void add_variable(CUmodule module, const char* name, std::size_t bytes, const void* handle);

  // These throw Refusal for a handle that they do not know.
  [[nodiscard]] const std::shared_ptr<Module>& module(CUmodule handle) const;
  [[nodiscard]] const std::shared_ptr<Kernel>& kernel(const void* handle) const;
  [[nodiscard]] Variable& variable(const void* handle) const;

  /// From now on each kernel gets the description that has its name. They must outlive this.
  void describe_with(const std::vector<KernelDescription>& descriptions);
  /// Call this at each launch.
  void prepare(Kernel& kernel) const;

 private:
  void match(Kernel& kernel) const;
  [[nodiscard]] Kernel::Reading reading_of(const Operand& operand, const Kernel& kernel) const;

  std::unordered_map<CUmodule, std::shared_ptr<Module>> modules_;
  std::unordered_map<const void*, std::shared_ptr<Kernel>> kernels_;
  std::map<std::pair<CUmodule, std::string>, CUfunction> by_name_;
  std::unordered_map<const void*, std::shared_ptr<Variable>> variables_;
  const std::vector<KernelDescription>* descriptions_ = nullptr;
  std::uint64_t numbers_ = 0;
};

}  // namespace streamjam::stand_in
