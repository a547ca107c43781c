#include "host/analysis/program/named_kernels.hpp"

#include <algorithm>

#include "common/text/format.hpp"
#include "host/analysis/diagnose/describe.hpp"

namespace streamjam::watched {
namespace {

NamedKernel name_launch(const Entry& launch, const Observation& observation) {
  NamedKernel kernel{.name = observation.name_of_work(launch)};
  if (launch.site == no_id) return kernel;
  const Location& at = observation.location_of(launch.site);
  kernel.stream = observation.name_of_stream(launch.stream);
  kernel.thread = observation.threads[launch.thread].name;
  kernel.launched_at = {at.function, at.file, at.line};
  kernel.is_in_graph = launch.call == Call::graph_launch;
  return kernel;
}

NamedKernel name_running(const Observation::Running& running, const Entry* launch,
                         const Observation& observation) {
  NamedKernel kernel = launch != nullptr ? name_launch(*launch, observation) : NamedKernel();
  kernel.seen = running.kernel;
  if (launch == nullptr || kernel.is_in_graph) kernel.name = running.kernel.name;
  kernel.may_have_run_again = kernel.is_in_graph && !running.is_place_certain;
  kernel.is_launch_certain = running.is_line_certain && !kernel.stream.empty();
  if (launch != nullptr && running.is_place_certain && !kernel.is_in_graph && !kernel.stream.empty()) {
    kernel.kernels_behind = std::ranges::count_if(
        observation.streams[launch->stream].work,
        [&](const Entry& work) { return work.kind == WorkKind::kernel && work.entered > launch->entered; });
  }
  return kernel;
}

const Entry* pending_entry(Stamp entered, const Observation& observation) {
  for (const auto& stream : observation.streams) {
    if (const auto found = std::ranges::find(stream.work, entered, &Entry::entered);
        found != stream.work.end())
      return &*found;
  }
  return nullptr;
}

/// The guess, and then the other kernels of its stream that are not behind what the chain waits for.
std::vector<const Entry*> candidates_for(Index guess, const ContextSnapshot& context, const Chains& chains,
                                         const Chains::Chain& chain) {
  const Entry* guessed = context.entries[guess];
  const Points& points = chains.waits().points;
  Stamp until = never;
  for (const Knot::Link& link : chain) {
    const Index work = points.work_of(link.need.waiter);
    const Index actor = points.actor_of(link.need.waiter);
    if (work != no_index && work != guess && context.entries[work]->kind != WorkKind::kernel &&
        context.entries[work]->stream == guessed->stream)
      until = std::min(until, context.entries[work]->entered);
    if (actor != no_index && context.snapshot.actors[actor].call == Call::stream_sync)
      until = std::min(until, context.snapshot.actors[actor].entered);
  }
  std::vector<const Entry*> candidates{guessed};
  for (const Entry& work : context.observation.streams[guessed->stream].work) {
    if (work.kind == WorkKind::kernel && work.entered < until && &work != guessed)
      candidates.push_back(&work);
  }
  return candidates;
}

void add_waiters(NamedKernel& kernel, Index work, const Chains& chains) {
  const Waits& waits = chains.waits();
  for (Index index = 0; index < waits.snapshot.actors.size(); ++index) {
    const Snapshot::Actor& actor = waits.snapshot.actors[index];
    if (actor.activity != Snapshot::Activity::cuda_call) continue;
    const auto chain = chains.from(Points::goes_on(index));
    if (chain.empty() || waits.points.work_of(chain.back().need.waiter) != work) continue;
    kernel.waiters.emplace_back(actor.name);
    kernel.is_meant_to_end = kernel.is_meant_to_end || causes_on(chain, waits).empty();
  }
}

/// As in ", at a.cu:16 in spin, from a.cu:20 in nms". It leaves out CUDA's headers, unless they are all there
/// is.
std::string lines_in_words(Stack stack) {
  constexpr std::size_t most_frames = 3;
  if (std::ranges::any_of(stack, &StackFrame::is_users))
    std::erase_if(stack, [](const StackFrame& frame) { return !frame.is_users; });
  stack.resize(std::min(stack.size(), most_frames));
  std::string words;
  for (const StackFrame& frame : stack)
    words += text(", {} {}{}", words.empty() ? "at" : "from", place(frame.file, frame.line),
                  frame.function.empty() ? "" : " in " + frame.function);
  return words;
}

void reword_end(Finding& finding) {
  Edge& end = finding.cycle.back();
  const NamedKernel& kernel = finding.kernels.front();
  if (kernel.seen) {
    const std::string stream = kernel.stream.empty() ? "" : " on " + stream_in_words(kernel);
    end.why = text("is running{}{}{}, and loops or waits for", kernel.is_in_graph ? " in a graph" : "",
                   stream, lines_in_words(kernel.seen->stack));
    return;
  }
  end.observed = false;
  if (finding.kernels.size() == 1 && !kernel.is_in_graph) return;
  end.waiter = candidates_in_words(finding.kernels);
  if (finding.kernels.size() > 1) end = {end.waiter, end.why, end.waits_for, end.because, false};
  if (finding.cycle.size() > 1) finding.cycle[finding.cycle.size() - 2].waits_for = end.waiter;
}

/// In a stream with several kernels, any of them may be the one that runs.
void drop_guesses(Pending::Stream& stream) {
  const auto is_kernel = [](const Pending::Work& work) { return work.name.starts_with("kernel "); };
  const auto first = std::ranges::find_if(stream.work, [&](const Pending::Work& work) {
    return is_kernel(work) && work.state == WorkState::running;
  });
  if (first == stream.work.end()) return;
  first->is_guess = true;
  if (std::ranges::count_if(stream.work, is_kernel) == 1) return;
  const auto last = std::ranges::find_if(stream.work.rbegin(), stream.work.rend(), is_kernel).base();
  for (auto work = first; work != last; ++work) {
    if (work->state != WorkState::in_launch_call) work->state = WorkState::unobserved;
  }
}

}  // namespace

std::vector<NamedKernel> name_launches(const std::vector<const Entry*>& launches,
                                       const Observation& observation) {
  std::vector<NamedKernel> kernels;
  std::map<std::tuple<std::string, std::string, StackFrame>, Index> places;
  for (const Entry* launch : launches) {
    NamedKernel kernel = name_launch(*launch, observation);
    const auto [place, is_new] =
        places.try_emplace({kernel.name, kernel.stream, kernel.launched_at}, kernels.size());
    if (is_new) {
      kernels.push_back(std::move(kernel));
    } else {
      ++kernels[place->second].count;
    }
  }
  return kernels;
}

std::string candidates_in_words(const std::vector<NamedKernel>& candidates) {
  if (candidates.size() == 1)
    return candidates.front().is_in_graph ? "a kernel of a graph" : "kernel " + candidates.front().name;
  std::uint64_t count = 0;
  for (const NamedKernel& kernel : candidates) count += kernel.count;
  return text("one of these {} kernels", count);
}

Finding describe_chain(const ContextSnapshot& context, Chains chains, const Chains::Chain& chain) {
  const Observation& observation = context.observation;
  const Index end = chains.waits().points.work_of(chain.back().need.waiter);
  std::vector<NamedKernel> kernels;
  if (end != no_index && context.entries[end]->kind == WorkKind::kernel) {
    const Observation::Running* running = observation.running_of(*context.entries[end]);
    kernels = running != nullptr ? std::vector{name_running(*running, context.entries[end], observation)}
                                 : name_launches(candidates_for(end, context, chains, chain), observation);
    add_waiters(kernels.front(), end, chains);
  }
  Finding finding = std::move(chains).describe_stall(chain);
  finding.kernels = std::move(kernels);
  finding.ends_at_kernel = !finding.kernels.empty();
  if (finding.ends_at_kernel) reword_end(finding);
  return finding;
}

void add_other_kernels(Finding& finding, const Observation& observation) {
  if (!observation.running) {
    if (finding.pending) std::ranges::for_each(finding.pending->streams, drop_guesses);
    return;
  }
  for (const Observation::Running& running : *observation.running) {
    const auto is_it = [&](const NamedKernel& named) {
      return named.seen && named.seen->grid == running.kernel.grid;
    };
    if (std::ranges::none_of(finding.kernels, is_it))
      finding.kernels.push_back(
          name_running(running, pending_entry(running.launch, observation), observation));
  }
}

}  // namespace streamjam::watched
