#include "device/stand_in/driver/for_runtime.hpp"

#include "device/stand_in/driver/entry.hpp"
#include "device/stand_in/machine/notes.hpp"

using namespace streamjam::stand_in;

namespace {

template <typename Change>
void change_code(const Change& change) {
  if (Machine::is_in_forked_child()) return;
  const std::scoped_lock lock(machine().lock);
  guarded([&] { change(machine().code); });
}

}  // namespace

CUresult streamjam_not_modelled(const char* function) {
  return guarded([&] { refuse_as_not_modelled(function); });
}

CUmodule streamjam_add_module() {
  CUmodule module = nullptr;
  change_code([&](Code& code) { module = code.add_module(); });
  return module;
}

void streamjam_remove_module(CUmodule module) {
  change_code([&](Code& code) { code.remove_module(module); });
}

void streamjam_add_kernel(CUmodule module, const char* name, const void* host_function) {
  change_code([&](Code& code) { code.add_kernel(module, name, host_function); });
}

void streamjam_add_variable(CUmodule module, const char* name, std::size_t bytes, const void* host_variable) {
  change_code([&](Code& code) { code.add_variable(module, name, bytes, host_variable); });
}

CUresult streamjam_find_variable(const void* host_variable, CUdeviceptr* address, std::size_t* bytes) {
  return gpu_call([&] {
    Context& context = working_context();
    const auto module = machine().code.variable(host_variable).module;
    load(context, *module);
    Variable& variable = machine().code.variable(host_variable);
    *address = address_of(context.copy_of(variable)->start);
    *bytes = variable.bytes;
  });
}
