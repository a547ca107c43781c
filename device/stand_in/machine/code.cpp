#include "device/stand_in/machine/code.hpp"

#include "common/text/format.hpp"
#include "common/text/suggest.hpp"
#include "device/stand_in/machine/notes.hpp"
#include "device/stand_in/machine/refusal.hpp"

namespace streamjam::stand_in {
namespace {

template <typename Map, typename Key>
const auto& found_in(const Map& map, Key key, CUresult error) {
  const auto found = map.find(key);
  if (found == map.end()) throw Refusal(error);
  return found->second;
}

/// Throws InputError if the kernel's parameters do not allow this operand.
Kernel::Reading reading_of_argument(const Operand& operand, const Signature& kernel) {
  const auto place = static_cast<Index>(operand.number);
  const auto misfit = [&](const std::string& why) { return InputError(operand.position, why); };
  Signature::Type type{.bytes = operand.is_address ? sizeof(void*) : sizeof(int), .is_signed = true};
  if (kernel.parameters && place >= kernel.parameters->size()) {
    throw misfit(text("the kernel {} has no arg{}: it takes {}, and the first is arg0", kernel.name, place,
                      kernel.parameters->size()));
  }
  if (kernel.parameters) type = (*kernel.parameters)[place];
  const auto is_a = text("arg{} of the kernel {} is of type {}", place, kernel.name, type.name);
  const std::uint64_t bytes = operand.is_address ? sizeof(void*) : operand.bytes;
  if (kernel.parameters && type.bytes != 0 && operand.offset + bytes > type.bytes)
    throw misfit(text("{}, which {}", is_a, operand.is_address ? "is no pointer" : "is too small for that"));
  if (!operand.is_address) {
    if (bytes == 0 && type.bytes == 0)
      throw misfit(text("{}; give the place of an integer in it, as in {{arg: {}, offset: 0, bytes: 4}}",
                        is_a, place));
    return {bytes != 0 ? bytes : type.bytes, type.is_signed};
  }
  const Signature::Type word = Signature::pointee_of(type);
  return {.bytes = bytes, .word_bytes = word.bytes, .is_word_signed = word.bytes == 0 || word.is_signed};
}

}  // namespace

CUmodule Code::add_module(std::string ptx) {
  auto module = std::make_shared<Module>(Module{++numbers_, std::move(ptx)});
  auto* const handle = reinterpret_cast<CUmodule>(module.get());
  modules_.emplace(handle, std::move(module));
  return handle;
}

void Code::remove_module(CUmodule handle) {
  const auto is_in_it = [gone = module(handle)](const auto& entry) { return entry.second->module == gone; };
  std::erase_if(kernels_, is_in_it);
  std::erase_if(variables_, is_in_it);
  std::erase_if(by_name_, [&](const auto& entry) { return entry.first.first == handle; });
  modules_.erase(handle);
}

CUfunction Code::add_kernel(CUmodule module_handle, const char* name, const void* handle) {
  const auto& owner = module(module_handle);
  require(owner->ptx.empty() || owner->ptx.find(text(".entry {}", name)) != std::string::npos,
          CUDA_ERROR_NOT_FOUND);
  CUfunction& known = by_name_[{module_handle, name}];
  if (known != nullptr && handle == nullptr) return known;
  auto made = std::make_shared<Kernel>(Kernel{owner, ++numbers_, Signature(name)});
  made->salt = std::hash<std::string>()(made->signature.full_name);
  match(*made);
  known = static_cast<CUfunction>(handle != nullptr ? const_cast<void*>(handle) : made.get());
  // Each file that uses a template's kernel registers it, and the first stays for as long as its module does.
  kernels_.emplace(known, std::move(made));
  return known;
}

void Code::add_variable(CUmodule module_handle, const char* name, std::size_t bytes, const void* handle) {
  variables_.emplace(handle,
                     std::make_shared<Variable>(Variable{module(module_handle), Signature(name), bytes}));
}

const std::shared_ptr<Module>& Code::module(CUmodule handle) const {
  return found_in(modules_, handle, CUDA_ERROR_INVALID_HANDLE);
}

const std::shared_ptr<Kernel>& Code::kernel(const void* handle) const {
  return found_in(kernels_, handle, CUDA_ERROR_INVALID_HANDLE);
}

Variable& Code::variable(const void* handle) const {
  return *found_in(variables_, handle, CUDA_ERROR_NOT_FOUND);
}

void Code::describe_with(const std::vector<KernelDescription>& descriptions) {
  descriptions_ = &descriptions;
  for (const auto& entry : kernels_) match(*entry.second);
}

/// Of the descriptions that fit, the one with the longest name says most exactly which kernel it means.
void Code::match(Kernel& kernel) const {
  if (descriptions_ == nullptr || descriptions_->empty()) return;
  for (const KernelDescription& description : *descriptions_) {
    if (!kernel.signature.is_called(description.name)) continue;
    note(NoteKind::matched, description.name);
    if (kernel.description == nullptr || description.name.size() > kernel.description->name.size())
      kernel.description = &description;
  }
  note(NoteKind::kernel, printable(kernel.signature.name));
}

void Code::prepare(Kernel& kernel) const {
  if (std::exchange(kernel.has_been_launched, true)) return;
  if (kernel.description == nullptr) {
    note(NoteKind::undescribed, printable(kernel.signature.name));
    return;
  }
  try {
    for (const Operand& operand : kernel.description->operands) {
      Kernel::Reading& reading = kernel.readings.emplace_back(reading_of(operand, kernel));
      if (operand.is_address && operand.bytes != 0) reading.word_bytes = operand.bytes;
      if (reading.word_bytes == 0) reading.word_bytes = sizeof(int);
    }
  } catch (const InputError& error) {
    give_up(NoteKind::misfit,
            text("{}\t{}\t{}", error.position.line, error.position.column, printable(error.what())));
  }
}

Kernel::Reading Code::reading_of(const Operand& operand, const Kernel& kernel) const {
  if (operand.kind == Operand::Kind::argument) return reading_of_argument(operand, kernel.signature);
  if (operand.kind != Operand::Kind::variable) return {};
  Words known{"arg0", "arg1", "arg2"};
  std::shared_ptr<Variable> best;
  for (const auto& [handle, variable] : variables_) {
    known.push_back(variable->signature.name);
    if (variable->signature.is_called(operand.name) && (!best || variable->module == kernel.module))
      best = variable;
  }
  if (!best)
    throw InputError(operand.position, unknown("argument or __device__ variable", operand.name, known));
  return {.word_bytes = best->bytes <= sizeof(std::uint64_t) ? std::bit_floor(best->bytes) : 0,
          .variable = best};
}

}  // namespace streamjam::stand_in
