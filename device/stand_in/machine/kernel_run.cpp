#include "device/stand_in/machine/kernel_run.hpp"

#include <algorithm>
#include <cstring>

#include "common/base/limits.hpp"
#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

std::int64_t widened(std::uint64_t value, std::uint64_t bytes, bool is_signed) {
  const std::uint64_t unused = 64 - (8 * bytes);
  // NOLINTNEXTLINE(hicpp-signed-bitwise): the shift copies the sign.
  return static_cast<std::int64_t>(is_signed ? static_cast<std::int64_t>(value << unused) >> unused : value);
}

bool holds(const KernelCase& kernel_case, const Launch& launch) {
  return (kernel_case.launch == 0 || kernel_case.launch == launch.ordinal) &&
         std::ranges::all_of(kernel_case.conditions, [&](const KernelCase::Condition& condition) {
           return launch.values[condition.operand].number == condition.value;
         });
}

bool is_met(const WordUse& wait, const Launch& launch) {
  const Word& word = launch.values[wait.address].word;
  const std::int64_t found = widened(word.load(), word.bytes, word.is_signed);
  const std::int64_t wanted = launch.values[wait.value].number;
  if (wait.kind == WordUse::Kind::equals) return found == wanted;
  if (wait.kind == WordUse::Kind::counts) return found >= wanted * static_cast<std::int64_t>(launch.ordinal);
  return word.is_signed ? found >= wanted
                        : static_cast<std::uint64_t>(found) >= static_cast<std::uint64_t>(wanted);
}

void write_all(const std::vector<WordUse>& writes, const Launch& launch) {
  for (const WordUse& write : writes) {
    const Word& word = launch.values[write.address].word;
    const auto value = static_cast<std::uint64_t>(launch.values[write.value].number);
    write.kind == WordUse::Kind::adds ? word.add(value) : word.store(value);
  }
}

}  // namespace

std::vector<Launch::Value> read_operands(const Kernel& kernel, void** arguments, Context& context) {
  std::vector<Launch::Value> values;
  for (Index index = 0; index < kernel.readings.size(); ++index) {
    const Operand& operand = kernel.description->operands[index];
    const Kernel::Reading& reading = kernel.readings[index];
    Launch::Value& value = values.emplace_back(
        Launch::Value{operand.number, {.bytes = reading.word_bytes, .is_signed = reading.is_word_signed}});
    if (operand.kind == Operand::Kind::argument) {
      require(arguments != nullptr);
      std::uint64_t bits = 0;
      std::memcpy(&bits, static_cast<const std::byte*>(arguments[operand.number]) + operand.offset,
                  reading.bytes);
      value.number = widened(bits, reading.bytes, reading.is_signed);
      value.word.address = pointer_of(bits);
      if (operand.is_address) value.word.memory = machine().memory.find(value.word.address);
    } else if (operand.is_address) {
      value.word.memory =
          reading.variable ? context.copy_of(*reading.variable) : machine().flag(operand.name);
      value.word.address = value.word.memory->start;
    }
  }
  return values;
}

CUresult begin_kernel(Launch& launch) {
  launch.ordinal = ++launch.kernel->starts;
  if (launch.kernel->description == nullptr) return CUDA_SUCCESS;
  const auto& cases = launch.kernel->description->cases;
  const auto chosen = std::ranges::find_if(cases, [&](const KernelCase& one) { return holds(one, launch); });
  if (chosen == cases.end()) return CUDA_SUCCESS;
  for (const auto* uses : {&chosen->announces, &chosen->waits, &chosen->sets}) {
    const auto is_bad = [&](const WordUse& use) { return !launch.values[use.address].word.is_valid(); };
    if (std::ranges::any_of(*uses, is_bad)) return CUDA_ERROR_ILLEGAL_ADDRESS;
  }
  launch.behaviour = &*chosen;
  write_all(chosen->announces, launch);
  return CUDA_SUCCESS;
}

bool may_kernel_end(const Launch& launch) {
  return launch.behaviour == nullptr ||
         (launch.behaviour->takes.kind != KernelLength::Kind::forever &&
          std::ranges::all_of(launch.behaviour->waits,
                              [&](const WordUse& wait) { return is_met(wait, launch); }));
}

bool watches_memory(const Launch& launch) {
  return launch.behaviour != nullptr && !launch.behaviour->waits.empty();
}

Duration length_of(const Launch& launch, Pace& pace) {
  const KernelLength takes = launch.behaviour != nullptr ? launch.behaviour->takes : KernelLength();
  if (takes.kind == KernelLength::Kind::unstated) return pace.delay(launch.kernel->salt, launch.ordinal);
  if (takes.kind != KernelLength::Kind::counted)
    return pace.between(takes.least, takes.most, launch.kernel->salt, launch.ordinal);
  const std::int64_t most = limits::time / std::max(takes.least, Duration(1));
  return takes.least * std::clamp<std::int64_t>(launch.values[takes.operand].number, 0, most);
}

CUresult end_kernel(const Launch& launch) {
  if (launch.behaviour == nullptr) return CUDA_SUCCESS;
  switch (launch.behaviour->fault) {
    case KernelFault::failed_assert: return CUDA_ERROR_ASSERT;
    case KernelFault::illegal_address: return CUDA_ERROR_ILLEGAL_ADDRESS;
    case KernelFault::none: break;
  }
  write_all(launch.behaviour->sets, launch);
  return CUDA_SUCCESS;
}

}  // namespace streamjam::stand_in
