#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/plan/plan.hpp"

namespace streamjam {

/// Which of a plan's streams and buffers exist. Threads may use it at once, but not while it is copied.
class Lifetimes {
 public:
  struct Misuse {
    std::string name;
    std::string message;
  };

  explicit Lifetimes(const Plan& plan);

  /// Before the op's call. Says so if it uses something that is not there, which in CUDA is undefined.
  /// What it destroys is gone from now on.
  std::optional<Misuse> use(const Op& op);
  /// After the op's call. What it creates is there from now on.
  void note_creation(const Op& op);

  // Not while another thread uses this.
  [[nodiscard]] bool has_stream(Index stream) const { return streams_[stream] != 0; }
  [[nodiscard]] bool has_buffer(Index buffer) const { return buffers_[buffer] != 0; }

 private:
  const Plan* plan_;
  std::vector<std::uint8_t> streams_;
  std::vector<std::uint8_t> buffers_;
};

}  // namespace streamjam
