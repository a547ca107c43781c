#include "host/watch/roster.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "common/text/format.hpp"
#include "host/process/proc_files.hpp"
#include "host/watch/on_model.hpp"

namespace streamjam::watched {
namespace {

std::string lack_of_room(std::size_t bytes) {
  return text(
      "it made no trace, which needs a free descriptor, and {} MiB under both 'ulimit -v' and 'ulimit -f'",
      (bytes >> 20U) + 1);
}

}  // namespace

void Roster::add_problem(const std::string& problem) {
  listeners_.on_notice(all_.problems.emplace_back(problem));
}

void Roster::add_unfollowed(const std::string& program, pid_t process, const std::string& reason) {
  unfollowed_.insert(process);
  if (!options_.suppressions.covers(Suppressions::unfollowed, program) &&
      unfollowed_programs_.insert(program).second)
    add_problem(text("cannot watch {} (process {}): {}", program, process, reason));
}

Roster::Processes::iterator Roster::find(pid_t process) {
  return std::ranges::find(live_, process,
                           [](const Followed& followed) { return followed.follower.report().process; });
}

void Roster::admit(const Listener::Arrival& arrival, const Program& program) try {
  if (!arrival.kind)
    throw std::runtime_error("its libstreamjam-watch.so is from another version of streamjam");
  if (arrival.kind == Message::Kind::drivers_own) drivers_own_.insert(arrival.process);
  if (drivers_own_.contains(arrival.process)) {
    const Descriptor unused(arrival.descriptor);
    return;
  }
  if (arrival.kind == Message::Kind::gpu_trace) {
    add_gpu_trace(arrival);
    return;
  }
  // The process has become another program, or its id has passed to another process.
  if (const auto earlier = find(arrival.process); earlier != live_.end()) {
    earlier->follower.note_end();
    if (arrival.process == program.id()) {
      conclude(*earlier, {});
      live_.erase(earlier);
    } else {
      retire(earlier, program);
    }
  }
  if (arrival.kind == Message::Kind::unfollowed) throw std::runtime_error(arrival.reason);
  if (arrival.descriptor < 0) throw std::runtime_error(lack_of_room(sizeof(Trace)));
  live_.emplace_back(arrival, options_, symbols_, tools_);
  ++all_.followed;
} catch (const std::runtime_error& error) {
  add_unfollowed(arrival.program.empty() ? "a program" : arrival.program, arrival.process, error.what());
}

void Roster::add_gpu_trace(const Listener::Arrival& arrival) {
  const auto followed = find(arrival.process);
  if (arrival.descriptor < 0) throw std::runtime_error(lack_of_room(sizeof(GpuTrace)));
  if (followed == live_.end()) {
    close(arrival.descriptor);
    throw std::runtime_error("it started CUDA after it had gone out of sight");
  }
  followed->follower.add_gpu_trace(arrival.descriptor);
  has_any_used_cuda_ = true;
  give_place(*followed);
}

bool Roster::look(const Program& program) {
  for (auto next = live_.begin(); next != live_.end();) {
    const auto followed = next++;
    Follower& follower = followed->follower;
    // A process is retired a look after its end, so that all that it sent has arrived. The command's own
    // waits for its status.
    if (follower.has_ended()) {
      if (follower.report().process != program.id()) retire(followed, program);
      continue;
    }
    const auto news = follower.look();
    tell_problem(*followed);
    if (news != Follower::News::none && news != Follower::News::ended) announce(*followed, false);
    if (news == Follower::News::hung) note_hang(follower);
  }
  if (!tells_hang_by_) return false;
  const auto is_near_hang = [](const Followed& followed) { return followed.follower.is_near_hang(); };
  if (Clock::now() < *tells_hang_by_ && std::ranges::any_of(live_, is_near_hang)) return false;
  tells_hang_by_.reset();
  return true;
}

void Roster::note_hang(Follower& follower) {
  using namespace std::chrono_literals;
  // A deadlock must be told within a second.
  const Duration patience = follower.report().finding.verdict == Verdict::deadlock ? 300ms : 2s;
  tells_hang_by_ = std::min(tells_hang_by_.value_or(Clock::time_point::max()), Clock::now() + patience);
  if (listeners_.on_calls && !std::exchange(has_hung_, true)) follower.hand_over_calls(listeners_.on_calls);
}

void Roster::look_for_strangers(const Program& program) {
  std::set<pid_t> strangers;
  std::set<pid_t> still_unfollowed;
  std::erase_if(drivers_own_, [](pid_t process) { return !state_of_process(process).is_alive; });
  for (const pid_t process : program.processes()) {
    if (drivers_own_.contains(process)) continue;
    if (unfollowed_.contains(process)) {
      still_unfollowed.insert(process);
    } else if (find(process) == live_.end() && !state_of_process(process).is_stopped) {
      strangers.insert(process);
    }
  }
  unfollowed_ = std::move(still_unfollowed);
  // A process that has only just begun has had no time to send its trace.
  for (const pid_t process : strangers) {
    if (strangers_.contains(process))
      add_unfollowed(name_of_thread(process, process), process,
                     "it has not loaded the library, or cannot reach streamjam");
  }
  strangers_ = std::move(strangers);
}

void Roster::retire(Processes::iterator ended, const Program& program) {
  constexpr std::size_t most_kept = 32;
  const bool is_command = ended->follower.report().process == program.id();
  if (!is_command && !is_told_to_end_ && ended->follower.was_stopped_quietly()) {
    stopped_.splice(stopped_.end(), live_, ended);
    if (stopped_.size() <= most_kept) return;
    conclude(stopped_.front(), {});
    stopped_.pop_front();
    return;
  }
  conclude(*ended, {is_command ? program.status() : std::nullopt, is_told_to_end_});
  if (is_command && !ended->place) commands_own_ = ended->follower.report();
  live_.erase(ended);
}

void Roster::conclude(Followed& followed, const Follower::Ending& ending) {
  Follower& follower = followed.follower;
  follower.conclude(ending);
  tell_problem(followed);
  const ProcessReport& report = follower.report();
  if (followed.place || report.finding.verdict != Verdict::completes || !report.warnings.empty())
    announce(followed, true);
  if (listeners_.on_calls && !has_hung_) {
    // A process that has passed the deadline has its stall only now.
    has_hung_ = is_hang(report.finding.verdict) && follower.uses_cuda();
    follower.hand_over_calls(listeners_.on_calls);
  }
  if (listeners_.on_history) follower.hand_over_history(listeners_.on_history);
}

void Roster::conclude_all(const Program& program) {
  const bool has_failed = is_told_to_end_ || (program.status().value_or(0) != 0 && !all_.was_killed);
  for (Followed& followed : stopped_) conclude(followed, {.has_command_failed = has_failed});
  stopped_.clear();
  is_told_to_end_ = has_failed;
  const bool shows_survivors = program.status() && WIFSIGNALED(*program.status());
  while (!live_.empty()) {
    Followed& followed = live_.front();
    const pid_t process = followed.follower.report().process;
    if ((process == program.id() && program.status()) || !state_of_process(process).is_alive)
      followed.follower.note_end();
    if (followed.follower.has_ended() || followed.place || shows_survivors) {
      retire(live_.begin(), program);
    } else {
      live_.pop_front();
    }
  }
  for (Followed& followed : stopped_) conclude(followed, {});
  if (all_.processes.empty() && commands_own_)
    listeners_.on_news(all_.processes.emplace_back(*commands_own_), true, all_);
}

void Roster::give_place(Followed& followed) {
  if (followed.place) return;
  followed.place = all_.processes.size();
  all_.processes.push_back(followed.follower.report());
}

void Roster::announce(Followed& followed, bool is_last) {
  give_place(followed);
  ProcessReport& report = all_.processes[followed.place.value_or(0)] = followed.follower.report();
  add_notes_of_model(options_, report);
  listeners_.on_news(report, is_last, all_);
}

void Roster::tell_problem(Followed& followed) {
  const ProcessReport& report = followed.follower.report();
  if (!report.problem.empty() && !std::exchange(followed.has_told_problem, true))
    add_problem(
        text("cannot watch {} (process {}) in full: {}", report.program, report.process, report.problem));
}

void Roster::restart_clocks() {
  for (Followed& followed : live_) followed.follower.restart_clock();
}

void Roster::note_ending_signal() {
  is_told_to_end_ = true;
  for (Followed& followed : live_) followed.follower.keep_present_waits();
}

void Roster::pass_deadline(const std::string& reason) {
  for (Followed& followed : live_) {
    if (followed.follower.has_ended()) continue;
    followed.follower.pass_deadline(reason);
    give_place(followed);
  }
}

std::vector<ProcessReport> Roster::present_states() {
  std::vector<ProcessReport> states;
  for (Followed& followed : live_) {
    if (!followed.follower.has_ended()) states.push_back(followed.follower.present_state());
  }
  return states;
}

std::vector<ProcessReport> Roster::bystanders() {
  std::vector<ProcessReport> states;
  for (Followed& followed : live_) {
    Follower& follower = followed.follower;
    const ProcessReport& report = follower.report();
    const bool is_hung = is_hang(report.finding.verdict) && !report.cleared_after;
    if (!report.rank.empty() && !follower.has_ended() && !is_hung) states.push_back(follower.present_state());
  }
  return states;
}

/// A command that has done its CUDA work may leave a daemon behind. One that has done none may have left that
/// work to any of its processes.
std::vector<const ProcessReport*> Roster::survivors() const {
  std::vector<const ProcessReport*> reports;
  for (const Followed& followed : live_) {
    if (!followed.follower.has_ended() && (followed.follower.uses_cuda() || !has_any_used_cuda_))
      reports.push_back(&followed.follower.report());
  }
  return reports;
}

}  // namespace streamjam::watched
