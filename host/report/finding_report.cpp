#include "host/report/finding_report.hpp"

#include <filesystem>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

std::string call_of(const Pending::Thread& thread) {
  const bool is_cuda_call = thread.call.starts_with("cu");
  return is_cuda_call || thread.subject.empty() ? thread.call : text("{} {}", thread.call, thread.subject);
}

std::string label_of(const Pending::Thread& thread) {
  return (thread.is_callback ? "" : "thread ") + thread.name;
}

std::string_view in_words(WorkState state) {
  switch (state) {
    case WorkState::in_launch_call: return "stalled: its call has not returned";
    case WorkState::waiting_for_sm: return "waiting for an SM";
    case WorkState::unobserved: return "free to run, and may have finished";
    default: return name_of(state);
  }
}

}  // namespace

Words cause_names(const std::vector<Cause>& causes) {
  Words names;
  for (const Cause cause : causes) names.push_back(name_of(cause));
  return names;
}

std::string causes_in_words(const std::vector<Cause>& causes) {
  return join(cause_names(causes), " + ");
}

std::string place_in_words(const std::string& file, int line, const std::string& function) {
  if (line == 0)
    return function.empty() ? "" : text("{} ({})", function, std::filesystem::path(file).filename().string());
  return place(file, line) + (function.empty() ? "" : " in " + function);
}

/// The rows read as one sentence, in which each row ends with a phrase such as "waits for", and the next row
/// names what is waited for. The reason for a wait ("because ...") therefore appears at the start of the next
/// row.
Table cycle_table(const std::vector<Edge>& cycle) {
  Table table;
  std::string lead;
  for (const Edge& edge : cycle) {
    table.push_back({edge.waiter, place_in_words(edge.file, edge.line, edge.function), lead + edge.why});
    lead = edge.because.empty() ? "which " : text("because {}; it ", edge.because);
  }
  const Edge& last = cycle.back();
  table.push_back({last.waits_for, "", last.because.empty() ? "" : "because " + last.because});
  return table;
}

Table pending_table(const Pending& pending, std::size_t most_per_stream) {
  Table table;
  for (const auto& thread : pending.threads) {
    const bool has_place = thread.line > 0 || !thread.function.empty();
    const bool is_in_step = has_place && thread.call != "running" && thread.call != "ended";
    table.push_back({label_of(thread), place_in_words(thread.file, thread.line, thread.function),
                     (is_in_step ? "in " : "") + call_of(thread)});
  }
  for (const auto& stream : pending.streams) {
    table.push_back({"stream " + stream.name, "", ""});
    for (Index index = 0; index < stream.work.size(); ++index) {
      const Pending::Work& work = stream.work[index];
      if (index < most_per_stream || index + 1 == stream.work.size()) {
        table.push_back(
            {"  " + work.name + (work.count > 1 ? text(" x {}", work.count) : ""),
             place_in_words(work.file, work.line, work.function),
             std::string(work.is_guess && work.state == WorkState::running ? "probably running"
                                                                           : in_words(work.state))});
      } else if (index == most_per_stream) {
        table.push_back(
            {"  ...", "", text("{} more; --format json lists them", stream.work.size() - index - 1)});
      }
    }
  }
  return table;
}

std::string also_stuck(const Pending& pending) {
  constexpr std::size_t most_named = 6;
  std::vector<std::string> stuck;
  for (const auto& thread : pending.threads) {
    if (!thread.stuck_behind_cycle) continue;
    const auto where = thread.function.empty() ? text("line {}", thread.line)
                                               : place_in_words(thread.file, thread.line, thread.function);
    stuck.push_back(text("{} in {} ({})", label_of(thread), call_of(thread), where));
  }
  if (stuck.size() > most_named) {
    const auto more = stuck.size() - most_named;
    stuck.resize(most_named);
    stuck.push_back(text("and {} more (see --pending)", more));
  }
  return join(stuck, ", ");
}

std::string inferred_waits(const std::vector<Edge>& cycle, const std::string& profile) {
  Words waiters;
  for (const Edge& edge : cycle) {
    if (!edge.observed) waiters.emplace_back(edge.waiter);
  }
  if (waiters.empty()) return "";
  return text("inferred from profile {}: the wait of {}", profile, join(waiters, ", and of "));
}

}  // namespace streamjam
