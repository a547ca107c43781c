#include "host/watch/trace_reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <sstream>

#include "common/text/format.hpp"
#include "host/process/proc_files.hpp"

namespace streamjam::watched {
namespace {

template <typename Enum>
bool is_in_range(Enum value) {
  return static_cast<std::size_t>(value) < enum_names<Enum>.size();
}

/// Nothing if the entry is being written, or makes no sense.
std::optional<Entry> read_entry(const Entry& slot, const Observation& sizes) {
  const Stamp entered = load(slot.entered);
  const Entry entry = slot;
  std::atomic_thread_fence(std::memory_order_acquire);
  const bool has_stream = entry.stream < sizes.streams.size();
  const bool is_sane = is_in_range(entry.call) && is_in_range(entry.kind) && is_in_range(entry.direction) &&
                       entry.thread < sizes.threads.size() &&
                       (has_stream || (entry.stream == no_id && !entry.is_work));
  return entered != 0 && load(slot.entered) == entered && is_sane ? std::optional(entry) : std::nullopt;
}

std::vector<Entry> pending_in(const StreamRecord& record, const Observation& sizes, Stamp finished_until) {
  // Calls of different threads may be noted a little out of order.
  constexpr int most_finished_in_a_row = 16;
  std::vector<Entry> work;
  const std::uint64_t count = load(record.work.count);
  int finished = 0;
  for (std::uint64_t back = 1; back <= std::min<std::uint64_t>(count, record.work.entries.size()) &&
                               finished < most_finished_in_a_row;
       ++back) {
    const auto entry = read_entry(record.work.at(count - back), sizes);
    finished = entry && entry->returned >= finished_until ? 0 : finished + 1;
    if (entry && finished == 0) work.push_back(*entry);
  }
  std::ranges::sort(work, {}, &Entry::returned);
  return work;
}

}  // namespace

TraceReader::TraceReader(int descriptor) : memory_(descriptor) {
  if (memory_.bytes().size() != sizeof(Trace) || trace().version != Trace::this_version)
    throw std::runtime_error("its libstreamjam-watch.so is from another version of streamjam");
}

std::string_view TraceReader::text_at(std::uint32_t offset) const {
  const auto& text = trace().text.records;
  if (offset >= text.size()) return "";
  return {&text[offset], strnlen(&text[offset], text.size() - offset)};
}

Environment TraceReader::environment() const {
  Environment environment;
  std::istringstream lines{std::string(text_at(trace().variables))};
  for (std::string name, value; std::getline(lines, name, '=') && std::getline(lines, value);) {
    try {
      environment.emplace(name, checked_variable(name, value));
    } catch (const InputError&) {
      continue;
    }
  }
  return environment;
}

Observation TraceReader::read_threads(std::uint64_t calls_each) const {
  Observation observation{.now = stamp_now(), .asked = load(gpu_trace().asked)};
  observation.threads.resize(trace().threads.size());
  observation.streams.resize(gpu_trace().streams.size());
  for (Id index = 0; index < observation.threads.size(); ++index) {
    const ThreadRecord& record = trace().threads.records[index];
    Observation::Thread& thread = observation.threads[index];
    thread = {.id = load(record.id),
              .name = {record.name.data(), strnlen(record.name.data(), record.name.size())},
              .mutex = load(record.mutex.since) != 0 ? record.mutex : MutexWait(),
              .callback = load(record.callback)};
    const std::uint64_t count = load(record.calls.count);
    for (std::uint64_t number = count - std::min(count, calls_each); number < count; ++number) {
      if (const auto entry = read_entry(record.calls.at(number), observation)) thread.calls.push_back(*entry);
    }
  }
  return observation;
}

void TraceReader::read_streams(Observation& observation) {
  for (Id index = 0; index < observation.streams.size(); ++index) {
    const StreamRecord& record = gpu_trace().streams.records[index];
    auto& [facts, work] = observation.streams[index];
    facts = record.facts;
    if (!is_in_range(facts.kind)) facts.kind = StreamKind::non_blocking;
    if (facts.thread >= observation.threads.size()) facts.thread = no_id;
    work = pending_in(record, observation, std::max(facts.finished_until, facts.callback_finished));
    std::erase_if(work, [&, finished = facts.callback_finished](const Entry& entry) {
      return entry.stream != index || (entry.kind == WorkKind::callback && entry.entered <= finished);
    });
    for (const Entry& entry : work) note_kernel(entry.kernel, observation);
  }
  for (const auto& thread : observation.threads) {
    for (const Entry& entry : thread.calls) note_kernel(entry.kernel, observation);
  }
}

void TraceReader::note_kernel(Id kernel, Observation& observation) {
  if (kernel >= gpu_trace().kernels.size() || observation.kernels.contains(kernel)) return;
  const KernelRecord& record = gpu_trace().kernels.records[kernel];
  const auto [name, is_new] = kernel_names_.try_emplace(kernel);
  if (is_new) name->second = short_name(demangled(std::string(text_at(load(record.name)))));
  const Stamp returned = load(record.returned);
  const Id stream = load(record.stream);
  observation.kernels[kernel] = {name->second,
                                 returned != 0 && stream < gpu_trace().streams.size() &&
                                     returned < load(gpu_trace().streams.records[stream].facts.finished_until)};
}

Observation TraceReader::glance() const {
  return read_threads(1);
}

Observation TraceReader::observe() {
  Observation observation = glance();
  read_streams(observation);
  return observation;
}

Observation TraceReader::observe_in_full() {
  Observation observation = read_threads(decltype(ThreadRecord::calls)::size);
  read_streams(observation);
  const pid_t process = trace().process;
  std::set<Id> sites;
  std::map<std::string, int> uses_of_name;
  for (auto& thread : observation.threads) {
    if (auto name = name_of_thread(process, thread.id); !name.empty()) thread.name = std::move(name);
    if (thread.id == process) thread.name = "main";
    ++uses_of_name[thread.name];
    sites.insert(thread.mutex.site);
    for (const Entry& entry : thread.calls) sites.insert(entry.site);
  }
  // A thread with no name of its own has the program's.
  for (auto& thread : observation.threads) {
    const bool is_unnamed =
        text_at(trace().program).substr(0, sizeof(ThreadRecord::name) - 1) == thread.name;
    if (thread.id != 0 && (is_unnamed || uses_of_name[thread.name] > 1))
      thread.name = is_unnamed ? std::to_string(thread.id) : text("{}/{}", thread.name, thread.id);
  }
  for (const auto& stream : observation.streams) {
    if (!stream.work.empty()) sites.insert(stream.facts.site);
    for (const Entry& entry : stream.work) sites.insert(entry.site);
  }
  locate(sites, observation);
  return observation;
}

CallStack TraceReader::stack_of(Id site) const {
  const Site& record = trace().sites.records[site];
  CallStack stack{.call = std::string(text_at(record.function)),
                  .kernel = short_name(demangled(std::string(text_at(load(record.kernel)))))};
  const std::filesystem::path folder = text_at(trace().folder);
  for (const Frame& frame :
       std::span(record.frames).first(std::min<Index>(load(record.depth), record.frames.size()))) {
    if (frame.module < trace().modules.size())
      stack.frames.emplace_back(folder / text_at(trace().modules.records[frame.module].path),
                                frame.address);
  }
  return stack;
}

void TraceReader::locate(const std::set<Id>& sites, Observation& observation) {
  std::map<Id, CallStack> unknown;
  for (const Id site : sites) {
    if (site < trace().sites.size() && !locations_.contains(site)) unknown[site] = stack_of(site);
  }
  locations_.merge(locate_calls(unknown));
  for (const Id site : sites) {
    if (locations_.contains(site)) observation.locations[site] = locations_[site];
  }
}

}  // namespace streamjam::watched
