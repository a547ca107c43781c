#include "host/watch/watch.hpp"

#include <list>

#include "common/text/format.hpp"
#include "host/watch/follower.hpp"
#include "host/watch/program.hpp"

namespace streamjam {
namespace {

using namespace std::chrono_literals;
using namespace watched;

class Watcher {
 public:
  Watcher(const ProgramOptions& options, const WatchListeners& listeners)
      : options_(options), listeners_(listeners) {}

  Watched run() && {
    const Injection injection = plan_injection(options_.injection, listener_.name());
    if (!injection.caveat.empty()) listeners_.on_notice(injection.caveat);
    if (!injection.problem.empty()) {
      add_problem("cannot watch: " + injection.problem);
      if (options_.must_attach) return std::move(all_);
    }
    Program program(options_.command, injection.variables, options_.state_signal);
    let_go_of(STDIN_FILENO);
    if (!options_.keeps_output) let_go_of(STDOUT_FILENO);
    while (!program.status() && watch_a_while(program)) {
    }
    if (options_.must_attach) watch_survivors(program);
    all_.status = program.status();
    guarded([&] {
      admit();
      for (Followed& followed : followed_) conclude(followed, program);
    });
    if (all_.was_killed) program.kill_all();
    if (all_.processes.empty() && all_.problems.empty())
      add_problem("nothing was watched: no process of this command started CUDA");
    return std::move(all_);
  }

 private:
  struct Followed {
    Followed(Listener::Arrival arrival, const ProgramOptions& options, Index place)
        : follower(std::move(arrival), options.profile, options.timeout), index(place) {}

    Follower follower;
    /// Its place among the reports.
    Index index;
    std::optional<Clock::time_point> ended;
  };

  /// Returns whether to go on.
  bool watch_a_while(Program& program) {
    const auto waking = program.wait(followed_.empty() ? 20ms : 5ms);
    if (waking == Program::Waking::resumed) {
      for (Followed& followed : followed_) followed.follower.restart_clock();
    }
    guarded([&] {
      look(program);
      if (waking == Program::Waking::own_signal) show_state();
    });
    return !all_.was_killed && waking != Program::Waking::interrupted;
  }

  void watch_survivors(Program& program) {
    const auto give_up = Clock::now() + options_.timeout + 1s;
    while (!all_.was_killed && !followed_.empty() && Clock::now() < give_up && watch_a_while(program)) {
    }
    if (all_.was_killed) return;
    for (const Followed& followed : followed_) {
      const ProcessReport& report = followed.follower.report();
      add_problem(text("{} (process {}) outlived the command, and was not watched to its end", report.program,
                       report.process));
    }
  }

  /// Whatever goes wrong here, the command goes on.
  void guarded(const std::function<void()>& action) {
    try {
      action();
    } catch (const std::exception& error) {
      followed_.clear();
      add_problem(text("gave up watching: {}", error.what()));
    }
  }

  void add_problem(const std::string& problem) { listeners_.on_notice(all_.problems.emplace_back(problem)); }

  void admit() {
    for (auto& arrival : listener_.arrivals()) {
      try {
        if (arrival.journal < 0)
          throw std::runtime_error(
              text("it made no journal, which needs {} MiB under both 'ulimit -v' and 'ulimit -f'",
                   (sizeof(Trace) >> 20U) + 1));
        const Followed& followed =
            followed_.emplace_back(std::move(arrival), options_, all_.processes.size());
        const ProcessReport& report = all_.processes.emplace_back(followed.follower.report());
        if (!report.is_followed)
          add_problem(
              text("cannot watch {} (process {}): {}", report.program, report.process, report.problem));
      } catch (const std::runtime_error& error) {
        add_problem(text("cannot watch a process: {}", error.what()));
      }
    }
  }

  void look(const Program& program) {
    admit();
    followed_.remove_if([&](Followed& followed) {
      if (!followed.follower.has_ended()) {
        const auto news = followed.follower.look();
        if (news != Follower::News::none) announce(followed, false);
        if (news == Follower::News::hung) on_hang(followed);
        return false;
      }
      // The command's own status says whether it crashed, and comes a little after its socket's end.
      if (!followed.ended) followed.ended = Clock::now();
      if (followed.follower.report().process == program.id() && !program.status() &&
          Clock::now() < *followed.ended + 5s)
        return false;
      conclude(followed, program);
      return true;
    });
  }

  void on_hang(Followed& followed) {
    if (listeners_.on_calls && !std::exchange(has_hung_, true))
      listeners_.on_calls(followed.follower.last_calls(), followed.follower.report());
    all_.was_killed = options_.kills;
  }

  void conclude(Followed& followed, const Program& program) {
    followed.follower.conclude(
        followed.follower.report().process == program.id() ? program.status().value_or(0) : 0);
    announce(followed, true);
    if (listeners_.on_calls && !has_hung_ && followed.follower.report().is_followed)
      listeners_.on_calls(followed.follower.last_calls(), followed.follower.report());
  }

  void announce(const Followed& followed, bool is_last) {
    all_.processes[followed.index] = followed.follower.report();
    listeners_.on_news(followed.follower.report(), is_last, all_);
  }

  void show_state() {
    Watched state{.problems = all_.problems};
    for (Followed& followed : followed_) {
      if (followed.follower.report().is_followed)
        state.processes.push_back(followed.follower.present_state());
    }
    listeners_.on_state(state);
  }

  const ProgramOptions& options_;
  const WatchListeners& listeners_;
  Listener listener_;
  std::list<Followed> followed_;
  Watched all_;
  bool has_hung_ = false;
};

}  // namespace

Watched watch_program(const ProgramOptions& options, const WatchListeners& listeners) {
  return Watcher(options, listeners).run();
}

}  // namespace streamjam
