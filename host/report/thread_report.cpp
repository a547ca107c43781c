#include "host/report/thread_report.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "common/text/format.hpp"
#include "host/report/finding_report.hpp"

namespace streamjam {
namespace {

using Thread = Pending::Thread;

struct AlikeThreads {
  std::vector<const Thread*> threads;
  /// The first row of the cycle that names one of them, counted from the culprit. Otherwise no_index.
  Index row = no_index;
  bool is_stuck = false;
};

bool has_users_frame(const Thread& thread) {
  return std::ranges::any_of(thread.stack, &StackFrame::is_users);
}

std::string label_in_cycle(const Thread& thread) {
  return (thread.is_callback ? "" : "thread ") + thread.name;
}

std::vector<AlikeThreads> merge_alike(const Finding& finding, const std::vector<Thread>& threads) {
  std::map<std::string, Index> rows;
  for (Index row = 0; row < finding.cycle.size(); ++row)
    rows[finding.cycle[row].waiter] = finding.verdict == Verdict::deadlock ? row : finding.cycle.size() - row;
  std::vector<AlikeThreads> groups;
  std::map<std::pair<std::string, Stack>, Index> places;
  for (const Thread& thread : threads) {
    const auto [place, is_new] = places.try_emplace({thread.call, thread.stack}, groups.size());
    AlikeThreads& group = is_new ? groups.emplace_back() : groups[place->second];
    const auto row = rows.find(label_in_cycle(thread));
    const bool leads = row != rows.end() && row->second < group.row;
    if (leads) group.row = row->second;
    group.threads.insert(leads ? group.threads.begin() : group.threads.end(), &thread);
    // A library's idle workers wait for a thread that is stuck, but are no news.
    const bool is_librarys_worker = thread.wait && !has_users_frame(thread);
    group.is_stuck = group.is_stuck || (thread.stuck_behind_cycle && !is_librarys_worker);
  }
  std::ranges::stable_sort(groups, {}, [](const AlikeThreads& group) {
    return std::tuple{group.row, !group.is_stuck, !group.threads.front()->has_got_signal,
                      !has_users_frame(*group.threads.front())};
  });
  return groups;
}

std::string names_in(const AlikeThreads& group) {
  constexpr std::size_t most_named = 4;
  if (group.threads.size() == 1) return label_in_cycle(*group.threads.front());
  Words names;
  for (const Thread* thread : std::span(group.threads).first(std::min(most_named, group.threads.size())))
    names.emplace_back(thread->name);
  return text("{} threads ({}{})", group.threads.size(), join(names, ", "),
              group.threads.size() > most_named ? ", ..." : "");
}

std::string state_in_words(const AlikeThreads& group) {
  const Thread& first = *group.threads.front();
  const auto is_same = [&](const Thread* thread) {
    return thread->subject == first.subject && thread->ended_by == first.ended_by;
  };
  if (first.has_got_signal && !first.wait && first.call == "running") return "got the signal";
  if (!first.wait)
    return first.call == "running" ? "running, or in a call that is not followed" : "in " + first.call;
  if (!std::ranges::all_of(group.threads, is_same))
    return text("in {}, the first of them waiting for {}", first.call, first.subject);
  const bool has_ender = !first.ended_by.empty() && first.ended_by != first.subject;
  return text("in {}, waiting for {}{}", first.call, first.subject,
              has_ender ? ", which needs " + first.ended_by : "");
}

/// The user's frames, and the one that the innermost of them called. With none of the user's, the innermost
/// ones.
std::vector<const StackFrame*> frames_to_show(const Thread& thread) {
  const Stack& stack = thread.stack;
  const auto is_users = [](const StackFrame& frame) { return frame.is_users; };
  const auto innermost = std::ranges::find_if(stack, is_users);
  std::vector<const StackFrame*> shown;
  for (auto frame = stack.begin(); frame != stack.end(); ++frame) {
    const bool adds_to_call =
        frame + 1 == innermost && (frame->line > 0 || !thread.call.starts_with(frame->function));
    if (innermost == stack.end() || adds_to_call || frame->is_users) shown.push_back(&*frame);
  }
  return shown;
}

std::string stack_in_words(const Thread& thread, std::size_t most_frames) {
  if (thread.stack.empty()) return "      its stack could not be had\n";
  const auto shown = frames_to_show(thread);
  std::string words;
  for (const StackFrame* frame : std::span(shown).first(std::min(most_frames, shown.size())))
    words += text("      {}\n", printable(place_in_words(frame->file, frame->line, frame->function)));
  if (shown.size() > most_frames) words += text("      ... ({} more)\n", shown.size() - most_frames);
  return words;
}

/// It is worth a line only where the stack does not say whose thread this is.
std::string start_in_words(const AlikeThreads& group) {
  const Thread& first = *group.threads.front();
  const auto is_same = [&](const Thread* thread) { return thread->started_at == first.started_at; };
  if (!first.started_at || has_users_frame(first) || !std::ranges::all_of(group.threads, is_same)) return "";
  const StackFrame& at = *first.started_at;
  return text("      started at {}\n", printable(place_in_words(at.file, at.line, at.function)));
}

}  // namespace

std::string threads_in_words(const Finding& finding, bool lists_all) {
  if (!finding.pending || finding.pending->threads.empty()) return "";
  const std::size_t most_groups = lists_all ? no_index : 8;
  std::string words = "  threads:\n";
  Index listed = 0;
  Index left_out = 0;
  for (const AlikeThreads& group : merge_alike(finding, finding.pending->threads)) {
    if (listed == most_groups || (!lists_all && group.row == no_index && !group.is_stuck)) {
      left_out += group.threads.size();
      continue;
    }
    ++listed;
    words += text("    {}\n", printable(text("{}: {}", names_in(group), state_in_words(group))));
    words +=
        stack_in_words(*group.threads.front(), lists_all && has_users_frame(*group.threads.front()) ? 24 : 6);
    words += start_in_words(group);
  }
  if (left_out > 0)
    words += text("    {} more thread{}; --format json lists all\n", left_out, left_out == 1 ? "" : "s");
  return words;
}

}  // namespace streamjam
