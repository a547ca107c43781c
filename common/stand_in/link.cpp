#include "common/stand_in/link.hpp"

#include <cstring>
#include <stdexcept>
#include <type_traits>

namespace streamjam::stand_in {
namespace {

constexpr std::string_view signature = "streamjam model settings 1\n";

// Each of these names all the members of its type, so that one that is added fails the build.

void members(auto& visit, Operand& operand) {
  auto& [kind, is_address, number, offset, bytes, name, position] = operand;
  visit(kind, is_address, number, offset, bytes, name, position);
}

void members(auto& visit, KernelCase& kernel_case) {
  auto& [conditions, launch, announces, waits, takes, fault, sets] = kernel_case;
  visit(conditions, launch, announces, waits, takes, fault, sets);
}

void members(auto& visit, KernelDescription& kernel) {
  auto& [name, position, operands, cases, stack_bytes, prints] = kernel;
  visit(name, position, operands, cases, stack_bytes, prints);
}

void members(auto& visit, Profile& profile) {
  auto& [name, fits, device, resident, green_step, green_minimum, carve_outs, headroom, headroom_limit,
         connections, launch_depth, callback_depth, callback_threads, pool, pool_step, inline_pinned,
         inline_pageable, inline_staging, buffers, buffer_size, call_time, work_time, copy_rate, locks_stream,
         always_starts, calls, unused_path, unused_source] = profile;
  visit(name, fits, device, resident, green_step, green_minimum, carve_outs, headroom, headroom_limit,
        connections, launch_depth, callback_depth, callback_threads, pool, pool_step, inline_pinned,
        inline_pageable, inline_staging, buffers, buffer_size, call_time, work_time, copy_rate, locks_stream,
        always_starts, calls);
}

void members(auto& visit, Settings& settings) {
  auto& [profile, kernels, gpus] = settings;
  visit(profile, kernels, gpus);
}

/// Walks a value, and gives `move` the place and size of each plain part, to read it or to write it.
template <typename Move>
struct Walker {
  Move move;

  template <typename... Values>
  void operator()(Values&... values) {
    (walk(values), ...);
  }

  template <typename Value>
  void walk(Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      move(&value, sizeof value);
    } else if constexpr (requires { value.resize(0); }) {
      std::size_t size = value.size();
      walk(size);
      value.resize(size);
      for (auto& item : value) walk(item);
    } else {
      members(*this, value);
    }
  }
};

}  // namespace

std::string pack(Settings settings) {
  std::string bytes(signature);
  const auto append = [&](const void* part, std::size_t size) {
    bytes.append(static_cast<const char*>(part), size);
  };
  Walker<decltype(append)>{append}.walk(settings);
  return bytes;
}

Settings unpack(std::string_view bytes) {
  const auto take = [&](void* part, std::size_t size) {
    if (bytes.size() < size) throw std::runtime_error("its settings are cut short");
    std::memcpy(part, bytes.data(), size);
    bytes.remove_prefix(size);
  };
  if (!bytes.starts_with(signature)) throw std::runtime_error("its settings are not from this streamjam");
  bytes.remove_prefix(signature.size());
  Settings settings;
  Walker<decltype(take)>{take}.walk(settings);
  return settings;
}

}  // namespace streamjam::stand_in
