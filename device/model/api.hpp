#pragma once

#include <cstdint>
#include <vector>

#include "common/plan/first_uses.hpp"
#include "device/model/gpu.hpp"

namespace streamjam::model {

/// The host side of the driver as a copyable state machine: which call is where, and what it has locked.
class Api {
 public:
  explicit Api(const Plan& plan);

  /// The op's thread, which is in no call, enters this one.
  void enter(const Request& request);
  /// Takes the thread's call as far as it can go. Returns whether it has returned. Throws DriverError,
  /// and leaves the call, where CUDA would give an error.
  bool advance(Index thread, Gpu& gpu, Surroundings& surroundings);
  /// Whether advance would get anywhere.
  [[nodiscard]] bool can_advance(Index thread, const Gpu& gpu) const;
  /// Work that must finish before advance can, or nullptr if the call waits for something else.
  [[nodiscard]] const Mark* awaited_by(Index thread, const Gpu& gpu) const;

  // As for Gpu. The call that a thread is in, and an open capture, follow from its place in its routine.
  void add_caller(Digest& digest, Index thread, const Gpu& gpu, const Naming& naming) const;

  [[nodiscard]] const FirstUses& first_uses() const { return first_uses_; }
  /// What a wait for the event would wait for.
  [[nodiscard]] const Marks& marks_of(Index event) const { return events_[event]; }

 private:
  enum class Stage : std::uint8_t { outside, needs_lock, drains_device, needs_room, awaits_work };

  struct Caller {
    Stage stage = Stage::outside;
    Request request;
    Call call = Call::launch;
    Marks awaited;
    Claim held;
  };

  struct OpenCapture {
    Index thread = no_index;
    Index stream = no_index;
    Capture mode = Capture::global;
  };

  [[nodiscard]] bool is_locked_out(const Op& op, Call call) const;
  void check_captures(const Op& op, Call call) const;
  void take_effect(Caller& caller, Gpu& gpu, Surroundings& surroundings);
  void hold(Caller& caller, Claim claim);

  const Plan* plan_;
  std::vector<Caller> callers_;
  /// How many callers hold each level.
  std::array<Index, enum_names<Lock>.size()> holders_{};
  FirstUses first_uses_;
  std::vector<Marks> events_;
  std::vector<bool> is_stream_locked_;
  std::vector<OpenCapture> captures_;
};

}  // namespace streamjam::model
