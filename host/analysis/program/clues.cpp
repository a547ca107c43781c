#include "host/analysis/program/clues.hpp"

#include <algorithm>
#include <set>

#include "common/text/format.hpp"
#include "host/analysis/diagnose/describe.hpp"
#include "host/analysis/program/advice.hpp"
#include "host/analysis/program/host_waits.hpp"

namespace streamjam::watched {
namespace {

bool is_refusal(const Incident& incident) {
  return incident.kind == IncidentKind::spoiled_capture || incident.kind == IncidentKind::cuda_after_fork ||
         incident.kind == IncidentKind::call_in_callback;
}

class ClueFinder {
 public:
  ClueFinder(Finding& finding, const Observation& observation)
      : finding_(finding), observation_(observation) {}

  void add_all() && {
    for (const auto& incident : observation_.incidents) add(incident);
    add_ended_holders();
    if (fixes_.empty()) return;
    // What went wrong first is what must be mended.
    if (is_whole_story_) finding_.fixes.clear();
    finding_.fixes.insert(finding_.fixes.begin(), fixes_.begin(), fixes_.end());
    finding_.causes = in_listing_order(finding_.causes);
  }

 private:
  [[nodiscard]] std::string thread(Id index) const {
    return index == no_id ? "a thread" : "thread " + observation_.threads[index].name;
  }

  void say(std::string what, Id site) {
    const Location& at = observation_.location_of(site);
    finding_.earlier.push_back({std::move(what), at.file, at.line, at.function});
  }

  /// Only the first incident of a kind is told, since the others follow from it.
  void add(const Observation::Happening& incident) {
    if (observation_.incident(incident.kind) != &incident) return;
    const std::string& call = observation_.location_of(incident.site).call;
    switch (incident.kind) {
      case IncidentKind::fork: add_fork(incident); break;
      case IncidentKind::exit: add_exit(incident); break;
      case IncidentKind::main_thread_exit:
        say("the main thread called pthread_exit, so the process lives for as long as any other thread does",
            incident.site);
        if (finding_.verdict == Verdict::stall)
          blame(Cause::exit, "join the other threads and return from main, in place of pthread_exit");
        break;
      case IncidentKind::cuda_after_fork:
        say(text("{} failed with {}, since the parent had started CUDA before the fork", call,
                 incident.error_name),
            incident.site);
        blame(Cause::fork, advice_for(WarningKind::cuda_after_fork, Dialect::cuda));
        break;
      case IncidentKind::call_in_callback:
        say(text("a callback called {}, which failed with {}", call, incident.error_name), incident.site);
        say("that callback was queued here", incident.other_site);
        blame(Cause::host_callback, advice_for(WarningKind::call_in_callback, Dialect::cuda));
        break;
      case IncidentKind::spoiled_capture:
        say(thread(incident.other_thread) + " began a capture here", incident.other_site);
        say(text("{} spoiled it by calling {}, which failed with {}", thread(incident.thread), call,
                 incident.error_name),
            incident.site);
        blame(Cause::capture_conflict, advice_for(WarningKind::spoiled_capture, Dialect::cuda),
              Amendment{Amendment::Kind::thread_local_capture});
        break;
      case IncidentKind::fatal_signal:
      case IncidentKind::gpu_error:
      case IncidentKind::failed_launch:
      case IncidentKind::unrecorded_event:
      case IncidentKind::legacy_stream: break;
    }
  }

  void blame(Cause cause, std::string advice, std::optional<Amendment> amendment = {}) {
    finding_.causes.push_back(cause);
    if (std::ranges::count(fixes_, advice, &Fix::advice) == 0)
      fixes_.push_back({std::move(advice), std::move(amendment)});
  }

  /// A child has only the thread that forked it, so a wait for any other is a wait for ever.
  void add_fork(const Incident& fork) {
    const bool is_alone = observation_.threads.size() == 1 && fork.number > 0;
    const bool waits_for_lost_thread = is_hang(finding_.verdict) && is_alone && !finding_.cycle.empty() &&
                                       finding_.cycle.back().waits_for != finding_.cycle.back().waiter;
    if (!waits_for_lost_thread && observation_.incident(IncidentKind::cuda_after_fork) == nullptr) return;
    say("this process was forked here, and none of its parent's other threads came with it", fork.site);
    is_whole_story_ = true;
    blame(Cause::fork, advice_for(WarningKind::cuda_after_fork, Dialect::cuda));
  }

  void add_exit(const Incident& exit) {
    const auto is_other = [&](const Observation::Thread& other) {
      return other.serves_program() && &other != &observation_.threads[exit.thread];
    };
    const auto others = exit.thread == no_id ? 0 : std::ranges::count_if(observation_.threads, is_other);
    if (others == 0 || finding_.verdict == Verdict::inconclusive ||
        (finding_.failure && finding_.failure->name != "crash"))
      return;
    say(text("{}, which runs the static destructors, while {} other thread{} still alive",
             exit.site == no_id ? "main returned" : thread(exit.thread) + " called exit", others,
             others == 1 ? " was" : "s were"),
        exit.site);
    blame(Cause::exit, "stop and join the other threads before exit is called or main returns");
  }

  void add_ended_holders() {
    std::set<Id> told;
    for (const auto& waiter : HostWaits(observation_, Duration::zero()).of) {
      for (const auto& blocker : waiter.blockers) {
        if (blocker.thread == no_id || observation_.threads[blocker.thread].id != 0 ||
            !told.insert(blocker.thread).second)
          continue;
        const bool has_line = observation_.location_of(blocker.taken_at).line > 0;
        say(text("{} {} here, and ended without releasing the lock", thread(blocker.thread),
                 has_line ? "took the lock" : "was started"),
            has_line ? blocker.taken_at : observation_.threads[blocker.thread].made_at);
      }
    }
  }

  Finding& finding_;
  const Observation& observation_;
  std::vector<Fix> fixes_;
  bool is_whole_story_ = false;
};

}  // namespace

void add_clues(Finding& finding, const Observation& observation) {
  ClueFinder(finding, observation).add_all();
}

bool has_refused_call(const std::vector<Observation::Happening>& incidents) {
  return std::ranges::any_of(incidents, is_refusal);
}

std::optional<Failure> failure_behind_exit(const Observation& observation) {
  const auto refused = std::ranges::find_if(observation.incidents, is_refusal);
  if (refused == observation.incidents.end()) return std::nullopt;
  const Location& at = observation.location_of(refused->site);
  return Failure{.name = refused->error_name,
                 .message = text("failed after the driver had refused {}", at.call),
                 .thread = refused->thread != no_id ? observation.threads[refused->thread].name : "",
                 .call = at.call,
                 .line = at.line};
}

}  // namespace streamjam::watched
