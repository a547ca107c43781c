#include "host/watch/watch.hpp"

#include "common/text/format.hpp"
#include "common/text/units.hpp"
#include "common/watch/timing.hpp"
#include "host/watch/on_model.hpp"
#include "host/watch/roster.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;
using namespace watched;

class Watcher {
 public:
  Watcher(const ProgramOptions& options, const WatchListeners& listeners)
      : options_(options),
        listeners_(listeners),
        tools_(options),
        roster_(options, listeners, all_, tools_) {}

  Watched run() && {
    Injection injection = plan_injection(options_.injection, listener_.name(), options_.command.front());
    if (!prepare(injection)) return std::move(all_);
    Program program(options_.command, injection.variables, options_.state_signal,
                    options_.trial ? std::optional(options_.trial->streams) : std::nullopt);
    if (!injection.unfollowed.empty())
      roster_.add_unfollowed(std::string(file_name(options_.command.front())), program.id(),
                             injection.unfollowed);
    if (!options_.trial) let_go_of(STDIN_FILENO);
    if (!options_.trial && !options_.keeps_output) let_go_of(STDOUT_FILENO);
    while (!program.status() && watch_a_while(program)) {
    }
    if (options_.must_attach) watch_survivors(program);
    all_.was_killed = all_.was_killed || (roster_.holds_a_hang_back() && options_.kills);
    all_.status = program.status();
    guarded([&] {
      while (admit(program)) {
      }
      roster_.conclude_all(program);
    });
    listeners_.on_pause({});
    if (all_.was_killed || options_.trial) program.kill_all();
    for (const auto& problem : problems_on_model(options_, all_)) {
      all_.is_off_the_model = true;
      roster_.add_problem(problem);
    }
    if (all_.followed == 0 && all_.problems.empty() && injection.unfollowed.empty())
      roster_.add_problem(is_preloaded_ ? "nothing was watched: no process of this command loaded the library"
                                        : "nothing was watched: no process of this command started CUDA");
    return std::move(all_);
  }

 private:
  /// Adds the variables that the options ask for. Returns whether the command may start.
  bool prepare(Injection& injection) {
    is_preloaded_ = injection.variables.contains("LD_PRELOAD");
    if (!injection.caveat.empty()) listeners_.on_notice(injection.caveat);
    if (!injection.problem.empty()) {
      roster_.add_problem("cannot watch: " + injection.problem);
      if (options_.must_attach) return false;
    }
    if (tools_.dumps && is_preloaded_ && options_.injection.cupti.empty() &&
        !options_.variables.contains(timing_variable))
      injection.variables.merge(tools_.dumps->variables());
    if (const auto refusal = refusal_of_model(options_); !refusal.empty()) {
      roster_.add_problem(refusal);
      return false;
    }
    put_on_model(options_, injection);
    injection.variables.insert(options_.variables.begin(), options_.variables.end());
    injection.variables[history_variable] = name_of(options_.history);
    return true;
  }

  /// Returns whether to go on.
  bool watch_a_while(Program& program) {
    const bool is_busy = roster_.has_any_used_cuda() || options_.history != HistoryDetail::none;
    const auto waking = program.wait(is_busy ? 5ms : 20ms);
    if (options_.trial && program.ending_signal() != 0) {
      all_.interruption = program.ending_signal();
      all_.was_killed = true;
      roster_.forget_all();
      return false;
    }
    if (waking == Program::Waking::resumed || was_held()) roster_.restart_clocks();
    guarded([&] {
      if (waking == Program::Waking::ending_signal) roster_.note_ending_signal();
      admit(program);
      look(program);
      if (is_preloaded_ && Clock::now() >= next_search_) {
        roster_.look_for_strangers(program);
        next_search_ = Clock::now() + 1s;
      }
      if (waking == Program::Waking::own_signal)
        listeners_.on_state({.processes = roster_.present_states(), .problems = all_.problems});
    });
    check_deadline(program);
    check_length(program);
    return !all_.was_killed && waking != Program::Waking::interrupted;
  }

  /// Whether `run` has held the program back since the last call.
  bool was_held() {
    const Stamp held_at = options_.trial && options_.trial->held_at ? options_.trial->held_at() : 0;
    const auto since = Clock::now() - std::exchange(last_wake_, Clock::now());
    if (held_at == std::exchange(held_at_, held_at)) return false;
    began_ += since;
    return true;
  }

  /// A hang that ends the command is told together with the last reports of the other processes.
  void look(const Program& program) {
    const bool has_hung = roster_.look(program);
    all_.was_killed = has_hung && options_.kills;
    if (!all_.was_killed && !roster_.holds_a_hang_back())
      listeners_.on_pause(has_hung ? roster_.bystanders() : std::vector<ProcessReport>());
  }

  void check_deadline(const Program& program) {
    if (all_.was_killed || !options_.deadline || Clock::now() < began_ + *options_.deadline) return;
    if (program.status() && roster_.survivors().empty()) return;
    all_.was_killed = true;
    guarded(
        [&] { roster_.pass_deadline(text("the deadline of {} has passed", show_time(*options_.deadline))); });
  }

  void check_length(const Program& program) {
    if (!options_.trial || !options_.trial->length || !roster_.has_any_used_cuda()) return;
    if (!trial_end_) trial_end_ = Clock::now() + *options_.trial->length;
    if (!program.status() && Clock::now() >= *trial_end_) all_.was_killed = true;
  }

  void watch_survivors(Program& program) {
    const auto give_up = Clock::now() + options_.timeout + 1s;
    // The command's last child may still be on its way here.
    guarded([&] {
      admit(program);
      if (!all_.was_killed) look(program);
    });
    const auto has_survivors = [&] {
      return roster_.has_any_used_cuda() ? !roster_.survivors().empty() : !program.processes().empty();
    };
    while (!all_.was_killed && has_survivors() && Clock::now() < give_up && watch_a_while(program)) {
    }
    if (all_.was_killed || !has_survivors()) return;
    for (const ProcessReport* report : roster_.survivors()) {
      if (!options_.suppressions.covers(Suppressions::unfollowed, report->program))
        roster_.add_problem(text("{} (process {}) outlived the command, and was not watched to its end",
                                 report->program, report->process));
    }
  }

  /// Whatever goes wrong here, the command goes on.
  void guarded(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      roster_.forget_all();
      is_preloaded_ = false;
      roster_.add_problem(text("gave up watching: {}", error.what()));
    }
  }

  /// Returns whether anything had arrived.
  bool admit(const Program& program) {
    const auto arrivals = listener_.arrivals();
    for (const auto& arrival : arrivals) roster_.admit(arrival, program);
    return !arrivals.empty();
  }

  const ProgramOptions& options_;
  const WatchListeners& listeners_;
  Listener listener_;
  Watched all_;
  KernelTools tools_;
  Roster roster_;
  bool is_preloaded_ = false;
  /// It moves on by the time for which the program is held back.
  Clock::time_point began_ = Clock::now();
  Clock::time_point last_wake_ = began_;
  Stamp held_at_ = 0;
  std::optional<Clock::time_point> trial_end_;
  Clock::time_point next_search_ = began_ + 1s;
};

}  // namespace

Watched watch_program(const ProgramOptions& options, const WatchListeners& listeners) {
  return Watcher(options, listeners).run();
}

}  // namespace streamjam
