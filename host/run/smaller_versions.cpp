#include "host/run/smaller_versions.hpp"

#include <algorithm>
#include <limits>
#include <set>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

struct Dimension {
  std::string_view one;
  std::string_view several;
};

std::string counted(std::uint64_t count, const Dimension& what) {
  return text("{} {}", count, count == 1 ? what.one : what.several);
}

/// A scenario in which some numbers are lowered to a limit. A number that is a param is lowered through that
/// param, so that the numbers which depend on it change too.
class LoweredScenario {
 public:
  LoweredScenario(Job job, std::uint64_t limit) : job_(std::move(job)), limit_(limit) {}

  void lower_copies() {
    for (Node& thread : job_.scenario.root.child("threads").children) lower(thread.find("count"));
  }
  void lower_rounds() { lower_rounds_in(job_.scenario.root.child("threads")); }

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] bool is_smaller() const { return has_edits_ || !params_.empty(); }

  /// How a user gets this scenario.
  [[nodiscard]] std::string in_words(const Dimension& what) const {
    if (has_edits_) return text("at most {}", counted(limit_, what));
    std::vector<std::string> flags;
    flags.reserve(params_.size());
    for (const auto& param : params_) flags.push_back(text("--set {}={}", param, limit_));
    return join(flags, " ");
  }

 private:
  void lower_rounds_in(Node& node) {
    for (Node& child : node.children) {
      if (child.key == "repeat") lower(&child);
      lower_rounds_in(child);
    }
  }

  void lower(Node* number) {
    if (number == nullptr || number->kind != Node::Kind::scalar) return;
    const auto variables = job_.scenario.variables(job_.profile.device.sms);
    if (Values(variables).count(*number, std::numeric_limits<std::int64_t>::max()) <= limit_) return;
    if (const auto param = number->scalar.substr(1);
        number->scalar.starts_with('$') && job_.scenario.has_param(param)) {
      job_.scenario.set_param(param, std::to_string(limit_));
      params_.insert(param);
    } else {
      number->scalar = std::to_string(limit_);
      has_edits_ = true;
    }
  }

  Job job_;
  std::uint64_t limit_;
  std::set<std::string> params_;
  bool has_edits_ = false;
};

/// Raises the limit from 1 for as long as every schedule completes.
SmallerVersions grow(const Job& job, ExploreOptions options, void (LoweredScenario::*lower)(),
                     const Dimension& what) {
  const auto give_up = Clock::now() + options.time_budget;
  SmallerVersions found;
  for (std::uint64_t limit = 1; Clock::now() < give_up; ++limit) {
    LoweredScenario lowered(job, limit);
    options.time_budget = give_up - Clock::now();
    Verdict verdict = Verdict::inconclusive;
    try {
      (lowered.*lower)();
      if (lowered.is_smaller()) verdict = explore_schedules(plan_of(lowered.job()), options).finding.verdict;
    } catch (const InputError&) {
      // One copy of a thread is not a valid scenario if it leaves a barrier with one party.
      if (limit == 1) continue;
    }
    if (verdict == Verdict::inconclusive) break;
    if (verdict != Verdict::completes) {
      found.next_step = text("check it with {}, which can end in {} {}", lowered.in_words(what),
                             verdict == Verdict::error ? "an" : "a", name_of(verdict));
      break;
    }
    found.covered = text("no hang and no error with {}{}", limit > 1 ? "up to " : "", counted(limit, what));
    found.next_step = text("check it with {}, which is decided, or raise --budget", lowered.in_words(what));
  }
  return found;
}

}  // namespace

SmallerVersions check_smaller_versions(const Job& job, ExploreOptions options) {
  const auto give_up = Clock::now() + options.time_budget;
  options.aim = ExploreOptions::Aim::verdict;
  options.time_budget = options.time_budget * 3 / 4;
  SmallerVersions found =
      grow(job, options, &LoweredScenario::lower_copies, {"copy of each thread", "copies of each thread"});
  if (!found.next_step.empty()) return found;
  options.time_budget = give_up - Clock::now();
  return grow(job, options, &LoweredScenario::lower_rounds, {"round of each loop", "rounds of each loop"});
}

}  // namespace streamjam
