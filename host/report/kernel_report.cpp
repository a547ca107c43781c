#include "host/report/kernel_report.hpp"

#include <span>

#include "common/text/format.hpp"
#include "host/report/finding_report.hpp"

namespace streamjam {
namespace {

constexpr std::size_t most_kernels_listed = 12;

std::string launch_in_words(const NamedKernel& kernel) {
  const StackFrame& at = kernel.launched_at;
  return text("{}by thread {} at {}, on {}", kernel.is_in_graph && kernel.seen ? "in a graph " : "",
              kernel.thread, place_in_words(at.file, at.line, at.function), stream_in_words(kernel));
}

std::string seen_in_words(const NamedKernel& kernel, const RunningKernel& seen, bool is_modelled) {
  std::vector<std::string> lines;
  for (const StackFrame& frame : seen.stack)
    lines.push_back(
        text("{} {}", lines.empty() ? "at" : "from", place_in_words(frame.file, frame.line, frame.function)));
  if (seen.stack.empty() && !is_modelled)
    lines.emplace_back("its line is not known; nvcc gives lines with -lineinfo");
  if (!kernel.stream.empty())
    lines.push_back(
        text("{}launched {}", kernel.is_launch_certain ? "" : "probably ", launch_in_words(kernel)));
  if (!kernel.waiters.empty()) {
    const auto named = std::span(kernel.waiters).first(std::min<std::size_t>(4, kernel.waiters.size()));
    lines.push_back(text("it holds up thread{} {}{}", named.size() > 1 ? "s" : "",
                         join(Words(named.begin(), named.end()), ", "),
                         named.size() < kernel.waiters.size() ? ", ..." : ""));
  }
  if (const auto behind = kernel.kernels_behind.value_or(0); behind > 0)
    lines.push_back(text("{} kernel{} queued behind it", behind, behind == 1 ? " is" : "s are"));
  std::string words = text("    kernel {}\n", printable(kernel.name));
  for (const auto& line : lines) words += text("      {}\n", printable(line));
  return words;
}

}  // namespace

std::string shortened_name(const std::string& name) {
  constexpr std::size_t longest = 60;
  return name.size() > longest ? name.substr(0, longest - 3) + "..." : name;
}

std::string kernels_in_words(const ProcessReport& report) {
  const auto& kernels = report.finding.kernels;
  const auto listed = std::span(kernels).first(std::min(most_kernels_listed, kernels.size()));
  const GpuView& view = report.kernel_view;
  std::string words;
  if (!kernels.empty() && kernels.front().seen) {
    words = text("  running, as seen by {}:\n", printable(view.source));
    for (const NamedKernel& kernel : listed)
      words += kernel.seen ? seen_in_words(kernel, *kernel.seen, report.model.has_value()) : "";
  } else if (kernels.size() > 1 || (!kernels.empty() && report.finding.cycle.empty())) {
    Table table;
    for (const NamedKernel& kernel : listed)
      table.push_back({shortened_name(kernel.name) + (kernel.count > 1 ? text(" x {}", kernel.count) : ""),
                       "launched " + launch_in_words(kernel)});
    words = text("  not known to have ended:\n{}", draw(table, 4));
  } else if (!view.source.empty() && view.obstacle.empty() && view.kernels.empty()) {
    words = text("  no kernel is running, as seen by {}\n", printable(view.source));
  }
  if (listed.size() < kernels.size())
    words += text("    {} more; --format json lists them\n", kernels.size() - listed.size());
  if (!view.obstacle.empty())
    words += text("  the running kernel was not seen: {}\n", printable(view.obstacle));
  return words.empty() ? words : words + "\n";
}

}  // namespace streamjam
