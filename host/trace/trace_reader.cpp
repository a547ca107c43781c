#include "host/trace/trace_reader.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <sstream>

namespace streamjam::watched {
namespace {

/// Nothing if the entry is being written, or makes no sense.
std::optional<Entry> read_entry(const Entry& slot, const Observation& sizes) {
  const Stamp entered = load(slot.entered);
  const Entry entry = slot;
  std::atomic_thread_fence(std::memory_order_acquire);
  const bool has_stream = entry.stream < sizes.streams.size();
  const bool is_sane = is_named(entry.call) && is_named(entry.kind) && is_named(entry.direction) &&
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

/// No wait, if it is being written or makes no sense.
WaitRecord read_wait(const WaitRecord& slot) {
  const Stamp since = load(slot.since);
  const WaitRecord wait = slot;
  std::atomic_thread_fence(std::memory_order_acquire);
  return since != 0 && load(slot.since) == since && wait.since == since && is_named(wait.kind) ? wait
                                                                                               : WaitRecord();
}

std::vector<Observation::HeldLock> read_holds(const ThreadRecord& record) {
  std::vector<Observation::HeldLock> holds;
  for (const Hold& hold :
       std::span(record.holds).first(std::min<Index>(load(record.held), record.holds.size()))) {
    if (const auto object = load(hold.object); object != 0) holds.push_back({object, hold.is_shared});
  }
  return holds;
}

/// For the waits whose holder is not in a thread's list of holds.
Id holder_of(const WaitRecord& wait, const Trace& trace, const std::vector<Observation::Thread>& threads) {
  if (wait.kind == WaitKind::python_lock) {
    const PythonHold& hold = trace.python_holds[Trace::python_hold_of(wait.object)];
    const bool is_its_record = load(hold.object) == wait.object;
    const Id holder = load(hold.holder);
    return is_its_record && load(hold.object) == wait.object && holder < threads.size() ? holder : no_id;
  }
  if (wait.kind != WaitKind::gil || wait.partner == 0) return no_id;
  const auto found = std::ranges::find_if(
      threads, [&](const auto& thread) { return thread.id != 0 && thread.handle == wait.partner; });
  return found != threads.end() ? static_cast<Id>(found - threads.begin()) : no_id;
}

/// The records from `first` on, or none if they are not all there.
template <typename Record, std::size_t Size>
std::span<const Record> range_of(const Table<Record, Size>& table, Id first, Index count) {
  return first < table.size() && count <= table.size() - first
             ? std::span(table.records).subspan(first, count)
             : std::span<const Record>();
}

void require_size(const SharedMemory& memory, std::size_t size) {
  if (memory.bytes().size() != size)
    throw std::runtime_error("its libstreamjam-watch.so is from another version of streamjam");
}

}  // namespace

TraceReader::TraceReader(int descriptor) : memory_(descriptor) {
  require_size(memory_, sizeof(Trace));
}

void TraceReader::add_gpu_trace(int descriptor) {
  auto memory = std::make_unique<SharedMemory>(descriptor);
  require_size(*memory, sizeof(GpuTrace));
  gpu_memory_ = std::move(memory);
}

std::string_view TraceReader::text_at(Text offset) const {
  const auto& text = trace().text.records;
  if (offset >= text.size()) return "";
  return {&text[offset], strnlen(&text[offset], text.size() - offset)};
}

std::string TraceReader::problem() const {
  return {trace().problem.data(), strnlen(trace().problem.data(), trace().problem.size())};
}

Environment TraceReader::environment() const {
  Environment environment;
  if (!gpu_memory_) return environment;
  std::istringstream lines{std::string(text_at(gpu_trace()->variables))};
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
  const GpuTrace* gpu = gpu_trace();
  Observation observation{.now = stamp_now(),
                          .asked = gpu != nullptr ? load(gpu->asked) : 0,
                          .has_waits = load(trace().follows_waits),
                          .is_forked = trace().is_forked};
  observation.threads.resize(trace().threads.size());
  observation.streams.resize(gpu != nullptr ? gpu->streams.size() : 0);
  for (Id index = 0; index < observation.threads.size(); ++index) {
    const ThreadRecord& record = trace().threads.records[index];
    Observation::Thread& thread = observation.threads[index];
    thread = {.id = load(record.id),
              .handle = record.handle,
              .name = {record.name.data(), strnlen(record.name.data(), record.name.size())},
              .is_helper = record.is_helper,
              .wait = {read_wait(record.wait)},
              .holds = read_holds(record),
              .callback = load(record.callback),
              .made_at = record.made_at};
    const std::uint64_t count = gpu != nullptr ? load(gpu->calls[index].count) : 0;
    if (gpu != nullptr) observation.launches += load(gpu->calls[index].launches);
    for (std::uint64_t number = count - std::min(count, calls_each); number < count; ++number) {
      if (const auto entry = read_entry(gpu->calls[index].at(number), observation))
        thread.calls.push_back(*entry);
    }
  }
  for (auto& thread : observation.threads)
    thread.wait.holder = holder_of(thread.wait, trace(), observation.threads);
  return observation;
}

void TraceReader::read_streams(Observation& observation) {
  for (Id index = 0; index < observation.streams.size(); ++index) {
    const StreamRecord& record = gpu_trace()->streams.records[index];
    auto& [facts, work] = observation.streams[index];
    facts = record.facts;
    if (!is_named(facts.kind)) facts.kind = StreamKind::non_blocking;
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

const std::string& TraceReader::name_of_kernel(Id kernel) {
  const auto [name, is_new] = kernel_names_.try_emplace(kernel);
  if (is_new && gpu_memory_ && kernel < gpu_trace()->kernels.size())
    name->second =
        short_name(demangled(std::string(text_at(load(gpu_trace()->kernels.records[kernel].name)))));
  return name->second;
}

void TraceReader::note_kernel(Id kernel, Observation& observation) {
  if (kernel >= gpu_trace()->kernels.size() || observation.kernels.contains(kernel)) return;
  const KernelRecord& record = gpu_trace()->kernels.records[kernel];
  const Stamp returned = load(record.returned);
  const Id stream = load(record.stream);
  observation.kernels[kernel] = {
      name_of_kernel(kernel), returned != 0 && stream < gpu_trace()->streams.size() &&
                                  returned < load(gpu_trace()->streams.records[stream].facts.finished_until)};
}

std::vector<Observation::Happening> TraceReader::read_incidents() const {
  std::vector<Observation::Happening> incidents;
  for (const Incident& incident : range_of(trace().incidents, 0, trace().incidents.size())) {
    if (load(incident.time) != 0 && is_named(incident.kind))
      incidents.push_back({incident, std::string(text_at(incident.error))});
  }
  return incidents;
}

CallStack TraceReader::stack_of(Id site) const {
  if (site >= trace().sites.size()) return {};
  const Site record = trace().sites.records[site];
  CallStack stack{.call = std::string(text_at(record.function)),
                  .kernel = short_name(demangled(std::string(text_at(record.kernel))))};
  for (const Frame frame : range_of(trace().frames, record.frames, record.depth))
    stack.frames.push_back(code_at(frame));
  for (const PythonFrame& frame : range_of(trace().python_frames, record.python_frames, record.python_depth))
    stack.python_frames.push_back(
        {std::string(text_at(frame.file)), std::string(text_at(frame.function)), frame.line, frame.is_entry});
  return stack;
}

CodeAddress TraceReader::code_at(Frame frame) const {
  if (frame.module >= trace().modules.size()) return {};
  return {
      std::filesystem::path(text_at(trace().folder)) / text_at(trace().modules.records[frame.module].path),
      frame.address};
}

CodeAddress TraceReader::code_at(std::uint64_t address) const {
  for (Id index = trace().modules.size(); index-- > 0;) {
    const ModuleRecord& module = trace().modules.records[index];
    if (module.start != 0 && module.start <= address && address < module.end)
      return code_at(Frame{index, static_cast<std::uint32_t>(address - module.bias)});
  }
  return {};
}

}  // namespace streamjam::watched
