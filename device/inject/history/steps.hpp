#pragma once

#include "device/inject/history/steering.hpp"

// Each hook brackets the program's call with these. With no history they do nothing. A thread may be
// cancelled in between, so a step has no destructor.
namespace streamjam::inject {

struct Step {
  /// 0 if the step is to have no event.
  Stamp began = 0;
  Id site = no_id;
  std::uint64_t occurrence = 0;
  Steering::Hold* hold_on_what_it_starts = nullptr;
};

/// This is where `run` holds a thread.
Step begin_step_at(Id site, Circumstances circumstances = {});
Step begin_step_in(const char* function, Circumstances circumstances);
void write_event(const Step& step, Event event);

/// Call it only from the program's own code. `function` is as for site_here.
[[gnu::always_inline]] inline Step begin_step(const char* function, Circumstances circumstances = {}) {
  return history_detail == HistoryDetail::none ? Step() : begin_step_in(function, circumstances);
}

/// `event` needs only the members that say what the step did.
[[gnu::always_inline]] inline void end_step(const Step& step, const Event& event) {
  if (step.began != 0) [[unlikely]]
    write_event(step, event);
}

/// Sleeps for a moment. The thread cannot be cancelled in it.
void pause_briefly();

}  // namespace streamjam::inject
