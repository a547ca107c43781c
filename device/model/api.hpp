#pragma once

#include <cstdint>
#include <vector>

#include "common/plan/first_uses.hpp"
#include "device/model/gpu.hpp"
#include "device/model/open_capture.hpp"

namespace streamjam::model {

/// Models the host side of the driver: how far each thread's call has got, and which locks it holds. It is a
/// plain value, so a search can copy it.
class Api {
 public:
  explicit Api(const Plan& plan);

  /// Takes in the threads, streams and set-ups that have been added to the plan.
  void grow();

  /// Begins a call. The op's thread must not be in another call.
  void enter(const Request& request);
  /// Runs the thread's call until it blocks or returns, and says whether it returned. Where CUDA would return
  /// an error, this ends the call and throws DriverError.
  bool advance(Index thread, Gpu& gpu, Surroundings& surroundings);
  /// Whether advance would make any progress.
  [[nodiscard]] bool can_advance(Index thread, const Gpu& gpu) const;
  /// Work that must finish before advance can, or nullptr if the call waits for something else.
  [[nodiscard]] const Mark* awaited_by(Index thread, const Gpu& gpu) const;

  // Adds the state of a thread's call to a digest. Which op it is, and any open capture, are left out,
  // because they follow from the thread's place in its routine.
  void add_caller(Digest& digest, Index thread, const Gpu& gpu, const Naming& naming) const;

  [[nodiscard]] const FirstUses& first_uses() const { return first_uses_; }
  /// Returns the work that a wait for this event would wait for.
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

  [[nodiscard]] bool is_locked_out(const Op& op, Call call) const;
  void check_captures(const Op& op, Call call) const;
  void take_effect(Caller& caller, Gpu& gpu, Surroundings& surroundings);
  void hold(Caller& caller, Claim claim);

  const Plan* plan_;
  std::vector<Caller> callers_;
  /// For each Lock, how many callers hold it.
  std::array<Index, enum_names<Lock>.size()> holders_{};
  FirstUses first_uses_;
  std::vector<Marks> events_;
  std::vector<bool> is_stream_locked_;
  std::vector<OpenCapture> captures_;
};

}  // namespace streamjam::model
