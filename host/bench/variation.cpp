#include "host/bench/variation.hpp"

#include <algorithm>
#include <set>

#include "common/text/format.hpp"

namespace streamjam {
namespace {

using watched::Remapping;
using MappingKind = Remapping::Kind;

std::string change_for(Remapping remapping, bool is_python) {
  constexpr std::string_view in_python =
      "run each thread's work under a stream of its own, as in 'with torch.cuda.stream(torch.cuda.Stream())' "
      "or "
      "'with cupy.cuda.Stream(non_blocking=True)'";
  switch (remapping.kind) {
    case MappingKind::as_written: break;
    case MappingKind::per_thread:
      return std::string(is_python
                             ? in_python
                             : "build with nvcc --default-stream per-thread, and give cudaStreamPerThread to "
                               "any library that you do not build");
    case MappingKind::non_blocking:
      return is_python ? "create the streams as non-blocking"
                       : "create the streams with cudaStreamNonBlocking";
    case MappingKind::own_stream:
      return std::string(is_python ? in_python : "give each thread a non-blocking stream of its own");
    case MappingKind::shared: return "put all the work in one stream";
    case MappingKind::pool: return text("create {} streams, and give them out in turn", remapping.pool);
    case MappingKind::no_callbacks:
      return "in place of each callback, synchronize the stream and call the function from the same thread";
  }
  return {};
}

std::vector<Remapping> remappings_for(const std::vector<std::string>& names,
                                      const std::vector<std::string>& pools) {
  std::vector<Remapping> remappings;
  for (const std::string& name : names) {
    const auto kind = from_name<MappingKind>(name);
    if (!kind)
      throw InputError("--mapping: " +
                       unknown("mapping for a program", name, words_of(enum_names<MappingKind>)));
    if (kind != MappingKind::pool) remappings.push_back({*kind});
    for (const std::string& size : kind == MappingKind::pool ? pools : std::vector<std::string>()) {
      const auto pool = watched::parse_remapping("pool=" + size);
      if (!pool)
        throw InputError(text("--pool: '{}' is not a number from 1 to {}", size, Remapping::largest_pool));
      remappings.push_back(*pool);
    }
  }
  return remappings;
}

}  // namespace

Settings Variation::settings() const {
  Settings all(variables.begin(), variables.end());
  if (remapping.kind == MappingKind::pool) all["pool"] = std::to_string(remapping.pool);
  return all;
}

std::string Variation::title() const {
  std::vector<std::string> words;
  if (remapping.kind != MappingKind::as_written || variables.empty()) words.push_back(to_string(remapping));
  for (const auto& [name, value] : variables) words.push_back(text("{}={}", name, value));
  return join(words, " ");
}

bool Variation::removes(blame::Delay delay) const {
  using enum blame::Delay;
  const MappingKind kind = remapping.kind;
  if (delay == legacy_stream)
    return kind == MappingKind::per_thread || kind == MappingKind::non_blocking ||
           kind == MappingKind::own_stream;
  return (delay == stream_order && kind == MappingKind::own_stream) ||
         (delay == host_callback && kind == MappingKind::no_callbacks) ||
         (delay == queue_aliasing && variables.contains(variable::connections)) ||
         (delay == lazy_loading && variables.contains(variable::module_loading));
}

bool Variation::endangers(const blame::Reliance& reliance) const {
  using enum blame::Reliance::Kind;
  switch (remapping.kind) {
    case MappingKind::per_thread: return reliance.kind != stream_hand_over;
    case MappingKind::non_blocking: return reliance.kind == legacy_order;
    case MappingKind::own_stream:
    case MappingKind::pool: return true;
    case MappingKind::as_written:
    case MappingKind::shared:
    case MappingKind::no_callbacks: break;
  }
  return false;
}

std::string Variation::lasting_change(bool is_python) const {
  std::vector<std::string> changes;
  if (remapping.kind != MappingKind::as_written) changes.push_back(change_for(remapping, is_python));
  for (const auto& [name, value] : variables)
    changes.push_back(text("set {}={} before the program starts", name, value));
  return text("To keep it, {}.", join(changes, ", and "));
}

StreamUse::StreamUse(const blame::Execution& execution) {
  std::map<Index, std::set<Index>> users;
  for (const auto& step : execution.steps) {
    captures |= !step.wait && step.call == Call::capture;
    has_callbacks |= step.queued == WorkKind::callback;
    if (step.queued) users[step.stream].insert(step.thread);
  }
  streams = users.size();
  for (const auto& [number, threads] : users) {
    const auto& stream = execution.streams[number];
    lanes += threads.size();
    if (stream.kind == StreamKind::legacy) legacy_threads = std::max(legacy_threads, threads.size());
    shares_a_stream |= threads.size() > 1;
    uses_blocking_streams |= stream.kind == StreamKind::blocking;
    uses_green_contexts |= stream.is_green;
  }
}

std::string reason_to_skip(Remapping remapping, const StreamUse& use) {
  const auto unless = [](bool applies, std::string_view reason) {
    return std::string(applies ? "" : reason);
  };
  const bool meets_legacy = use.legacy_threads > 0 && use.uses_blocking_streams;
  switch (remapping.kind) {
    case MappingKind::as_written: return {};
    case MappingKind::per_thread:
      return unless(use.legacy_threads > 1 || meets_legacy, "nothing takes turns in the legacy stream");
    case MappingKind::non_blocking: return unless(meets_legacy, "no blocking stream meets the legacy stream");
    case MappingKind::no_callbacks: return unless(use.has_callbacks, "the program queues no callback");
    case MappingKind::own_stream:
    case MappingKind::shared:
    case MappingKind::pool: break;
  }
  if (use.uses_green_contexts) return "it would move work out of a green context";
  if (remapping.kind == MappingKind::own_stream)
    return unless(use.shares_a_stream, "no two threads share a stream");
  if (use.captures) return "other threads' work would fall into the program's captures";
  if (remapping.kind == MappingKind::shared)
    return unless(use.streams > 1, "the program has one stream already");
  return unless(use.lanes > remapping.pool, "the program has too few threads and streams to fill it");
}

std::vector<Variation> variations_for(const std::vector<Axis>& axes) {
  std::vector<std::string> names(enum_names<MappingKind>.begin(), enum_names<MappingKind>.end());
  std::vector<std::string> pools{"2", "4", "8"};
  std::vector<Axis> variables;
  for (const Axis& axis : axes) {
    if (axis.name == "mapping") {
      names = axis.values;
    } else if (axis.name == "pool") {
      pools = axis.values;
    } else if (is_variable(axis.name)) {
      variables.push_back(axis);
    } else {
      throw InputError(
          text("'{}' describes a scenario's work, so it cannot be set for a program", axis.name));
    }
  }
  std::vector<Variation> all(1);
  std::set<std::string> titles{all.front().title()};
  for (const Settings& settings : combinations(variables)) {
    for (const Remapping remapping : remappings_for(names, pools)) {
      const Variation variation{remapping, variables_in(settings)};
      if (titles.insert(variation.title()).second) all.push_back(variation);
    }
  }
  return all;
}

std::vector<Variation> promising_variables(const StreamUse& use, const blame::Blame* blame,
                                           const Rules& rules) {
  std::vector<Variation> all;
  const auto queues = rules.queue_count(QueueKind::compute);
  if (use.lanes > queues && queues < most_connections) {
    const Environment more{{std::string(variable::connections), std::to_string(most_connections)}};
    if (use.streams > queues) all.push_back({.variables = more});
    if (use.legacy_threads > queues) all.push_back({{MappingKind::per_thread}, more});
    if (use.lanes - use.streams >= queues) all.push_back({{MappingKind::own_stream}, more});
  }
  const auto is_loading = [&](const blame::Blame::Total& total) {
    return total.delay == blame::Delay::lazy_loading && total.lost > blame->lost / 100;
  };
  if (!rules.loads_eagerly() && (blame == nullptr || std::ranges::any_of(blame->totals, is_loading)))
    all.push_back({.variables = {{std::string(variable::module_loading), "EAGER"}}});
  return all;
}

}  // namespace streamjam
