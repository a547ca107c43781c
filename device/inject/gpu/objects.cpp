#include "device/inject/gpu/objects.hpp"

namespace streamjam::inject {

void Events::add(CUevent handle, bool is_shared) {
  const std::scoped_lock lock(mutex_);
  events_[handle] = {.number = next_number_++, .has_other_recorders = is_shared};
}

void Events::remove(CUevent handle) {
  const std::scoped_lock lock(mutex_);
  events_.erase(handle);
}

Events::Event Events::find(CUevent handle) {
  const std::scoped_lock lock(mutex_);
  const auto found = events_.find(handle);
  return found == events_.end() ? Event() : found->second;
}

void Events::record(CUevent handle, Id stream, Stamp returned, std::uint64_t capture) {
  const std::scoped_lock lock(mutex_);
  Event& event = events_[handle];
  event.recorded = returned;
  event.stream = stream;
  event.capture = capture;
}

void Events::share(CUevent handle) {
  const std::scoped_lock lock(mutex_);
  events_[handle].has_other_recorders = true;
}

Id Kernels::find(const std::string& name, Id domain) {
  const std::scoped_lock lock(mutex_);
  std::pair key{domain, name};
  if (const auto found = kernels_.find(key); found != kernels_.end()) return found->second;
  const Id kernel = gpu_trace().kernels.add();
  if (kernel == no_id) return kernel;
  store(gpu_trace().kernels.records[kernel].name, add_text(key.second));
  return kernels_[std::move(key)] = kernel;
}

Id Kernels::find_by_handle(const void* handle, Id domain) {
  return find(name_of(handle), domain);
}

void Kernels::add_handle(const void* handle, const std::string& name) {
  const std::scoped_lock lock(mutex_);
  Handle& known = handles_[handle];
  if (!known.name.empty() && known.name != name) {
    known.is_loaded = false;
    doubt_handles();
  }
  known.name = name;
  known.epoch = epoch();
}

std::string Kernels::name_of(const void* handle) {
  std::unique_lock lock(mutex_);
  const Handle known = handles_[handle];
  lock.unlock();
  if (known.epoch == epoch() || handle == nullptr) return known.name;
  const char* name = nullptr;
  const bool is_told = real_driver.get_function_name(&name, handle) == CUDA_SUCCESS ||
                       real_driver.get_kernel_name(&name, handle) == CUDA_SUCCESS;
  if (!is_told || name == nullptr) return known.name;
  add_handle(handle, name);
  return name;
}

void Kernels::note_loaded(const void* handle) {
  const std::scoped_lock lock(mutex_);
  handles_[handle].is_loaded = true;
}

bool Kernels::is_loaded(const void* handle) {
  const std::scoped_lock lock(mutex_);
  return handles_[handle].is_loaded;
}

void Kernels::unload_all(Id domain) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, kernel] : kernels_) {
    if (key.first == domain) store(gpu_trace().kernels.records[kernel].returned, 0);
  }
  for (auto& [handle, known] : handles_) known.is_loaded = false;
  doubt_handles();
}

void Allocations::add(std::uintptr_t start, std::size_t bytes, Memory memory, Id domain) {
  const std::scoped_lock lock(mutex_);
  by_start_[start] = {start + bytes, memory, domain};
}

Id Allocations::remove(std::uintptr_t start) {
  const std::scoped_lock lock(mutex_);
  const auto removed = by_start_.extract(start);
  return removed ? removed.mapped().domain : no_id;
}

Memory Allocations::find(std::uintptr_t address) {
  const std::scoped_lock lock(mutex_);
  auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return Memory::pageable;
  const Allocation& before = (--after)->second;
  return address < before.end ? before.memory : Memory::pageable;
}

}  // namespace streamjam::inject
