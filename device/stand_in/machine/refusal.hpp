#pragma once

#include <cuda.h>

#include <exception>
#include <memory>
#include <unordered_map>

namespace streamjam::stand_in {

/// Ends a call with an error. It never leaves the stand-in.
struct Refusal : std::exception {
  explicit Refusal(CUresult error) : result(error) {}

  CUresult result;
};

inline void require(bool holds, CUresult error = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Refusal(error);
}

/// The place for a result that the program must ask for.
template <typename Value>
Value& out(Value* place) {
  if (place == nullptr) throw Refusal(CUDA_ERROR_INVALID_VALUE);
  return *place;
}

/// The objects of one type that the program may name. An object's handle is its address.
template <typename Object, typename Handle, CUresult IfUnknown>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object) {
    auto* const handle = reinterpret_cast<Handle>(object.get());
    live_.emplace(handle, std::move(object));
    return handle;
  }

  [[nodiscard]] std::shared_ptr<Object> at(Handle handle) const {
    const auto found = live_.find(handle);
    if (found == live_.end()) throw Refusal(IfUnknown);
    return found->second;
  }

  void remove(Handle handle) { require(live_.erase(handle) > 0, IfUnknown); }

  template <typename Predicate>
  void remove_if(Predicate is_gone) {
    std::erase_if(live_, [&](const auto& entry) { return is_gone(*entry.second); });
  }

 private:
  std::unordered_map<Handle, std::shared_ptr<Object>> live_;
};

}  // namespace streamjam::stand_in
