#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/finding/host_wait.hpp"
#include "common/finding/kernel.hpp"
#include "common/finding/stack.hpp"
#include "common/scenario/amendment.hpp"
#include "common/scenario/verdict.hpp"

namespace streamjam {

/// One wait. It reads "`waiter` `why` `waits_for`, because `because`".
struct Edge {
  std::string waiter;
  std::string why;
  std::string waits_for;
  std::string because;
  /// True if the wait was seen or CUDA documents it. False if it is inferred from the profile.
  bool observed = true;
  std::string file;
  int line = 0;
  /// In a watched program, the function that holds the line.
  std::string function;
};

struct Fix {
  std::string advice;
  /// The advice as an edit of the scenario, where it can be applied automatically.
  std::optional<Amendment> amendment;
};

enum class WorkState : std::uint8_t { in_launch_call, queued, waiting_for_sm, running, unobserved };

constexpr std::string_view name_of(WorkState value) {
  switch (value) {
    case WorkState::in_launch_call: return "in-launch-call";
    case WorkState::queued: return "queued";
    case WorkState::waiting_for_sm: return "waiting-for-sm";
    case WorkState::running: return "running";
    case WorkState::unobserved: return "unobserved";
  }
  return {};
}

/// Each thread's call and each stream's work.
struct Pending {
  struct Thread {
    std::string name;
    bool is_callback = false;
    /// A CUDA function, a host step, "running" or "ended".
    std::string call;
    std::string subject;
    int line = 0;
    /// The thread is not part of the cycle, but waits for something that is.
    bool stuck_behind_cycle = false;
    /// As in an Edge.
    std::string file;
    std::string function;

    // The rest is known only of a watched program.
    /// The kernel's id for it.
    int id = 0;
    /// The wait on the host that it is in, and who could end that wait, in words.
    std::optional<WaitKind> wait;
    std::string ended_by;
    /// It is the one that got the signal that ended the process.
    bool has_got_signal = false;
    /// Empty if it could not be had.
    Stack stack;
    /// The user's line that made the thread.
    std::optional<StackFrame> started_at;
  };

  /// Stands for `count` identical items in a row.
  struct Work {
    std::string name;
    std::string thread;
    WorkState state = WorkState::queued;
    int line = 0;
    std::uint64_t count = 1;
    /// As in an Edge.
    std::string file;
    std::string function;
    /// In a watched program: nothing showed that it is running.
    bool is_guess = false;
  };

  struct Stream {
    std::string name;
    std::string kind;
    std::vector<Work> work;
  };

  std::vector<Thread> threads;
  std::vector<Stream> streams;
};

struct Failure {
  /// A CUDA error's name, or one of ours such as `crash`.
  std::string name;
  std::string message;
  /// Empty, or 0, where no step is to blame.
  std::string thread;
  std::string call;
  int line = 0;
};

/// Something that a watched program did before it went wrong, and that bears on it.
struct Clue {
  /// As a sentence, such as "thread main called exit".
  std::string what;
  /// As in an Edge.
  std::string file;
  int line = 0;
  std::string function;
};

/// What happened in one run, as plain data. host/report turns it into text, JSON and the page.
struct Finding {
  Verdict verdict = Verdict::completes;
  /// For a stall these are the likely causes.
  std::vector<Cause> causes;
  std::vector<Edge> cycle;
  std::vector<Fix> fixes;
  /// Why the run was ended, if no deadlock was proved.
  std::string reason;
  std::optional<Failure> failure;
  std::optional<Pending> pending;
  std::uint64_t round = 0;
  std::vector<Clue> earlier;
  /// Those that were seen running, or else those that could be to blame, the likeliest first.
  std::vector<NamedKernel> kernels;
  /// The chain of waits ends at the first of those, or at one of them if they were not seen.
  bool ends_at_kernel = false;

  [[nodiscard]] std::string error_name() const { return failure ? failure->name : ""; }
};

}  // namespace streamjam
