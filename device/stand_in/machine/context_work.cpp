// What happens on a context's GPU.

#include <algorithm>

#include "common/text/format.hpp"
#include "device/stand_in/machine/context.hpp"
#include "device/stand_in/machine/kernel_run.hpp"
#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

using Transition = model::Gpu::Transition;

/// Every op in a context's model is a Work, which the model only reads.
Work& work_of(const model::Task& task) {
  return const_cast<Work&>(static_cast<const Work&>(*task.op));
}

}  // namespace

Work* Context::settle() {
  while (true) {
    start_graphs();
    gpu_.list_enabled(*this, enabled_);
    const auto start = std::ranges::find(enabled_, Transition::Kind::start, &Transition::kind);
    if (start == enabled_.end()) break;
    gpu_.apply(*start, *this);
  }
  Work* first = nullptr;
  for (const Transition& transition : enabled_) {
    Work& work = work_of(gpu_.task_of(transition.stream));
    if (fault != CUDA_SUCCESS || std::exchange(work.has_had_its_time, true)) {
      if (fault != CUDA_SUCCESS || work.due == Clock::time_point::max()) work.due = machine().now;
    } else {
      work.due = machine().now + length_of(work);
    }
    if (first == nullptr || work.due < first->due) first = &work;
  }
  return first;
}

Duration Context::length_of(const Work& work) {
  const Profile& profile = rules().profile();
  if (const auto* launch = std::get_if<Launch>(&work.action))
    return profile.work_time + stand_in::length_of(*launch, machine().pace);
  if (work.kind != OpKind::copy) return {};
  const std::chrono::duration<double> moving(static_cast<double>(work.work.transfer.bytes) /
                                             static_cast<double>(profile.copy_bytes_per_second));
  return profile.work_time + std::chrono::duration_cast<Duration>(moving) +
         machine().pace.delay(0, ++copies_);
}

// A grid that is too large for the GPU ends in waves. The first takes all the kernel's time.
void Context::end(Work& work) {
  work.due = Clock::time_point::max();
  gpu_.apply({Transition::Kind::finish, work.stream}, *this);
  const auto ended = std::exchange(just_finished_, nullptr);
  if (!ended || !ended->graph) return;
  GraphRun& run = *ended->graph;
  --run.unfinished;
  for (const Index next : (*run.steps)[ended->node].next) {
    if (--run.waits_for[next] == 0) start_node(ended->graph, next);
  }
}

void Context::start_graphs() {
  std::erase_if(waiting_graphs_, [&](const std::shared_ptr<GraphRun>& run) {
    if (run->previous && !run->previous->has_ended) return false;
    run->previous.reset();
    for (Index node = 0; node < run->waits_for.size(); ++node) {
      if (run->waits_for[node] == 0) start_node(run, node);
    }
    return true;
  });
}

/// Each node runs in a stream of its own, so that a graph's branches run side by side.
void Context::start_node(const std::shared_ptr<GraphRun>& run, Index node) {
  const auto work = std::make_shared<Work>((*run->steps)[node].action);
  work->self = work;
  work->graph = run;
  work->node = node;
  work->grid = work->kind == OpKind::launch ? ++machine().grids : 0;
  // It takes none of the driver's staging memory.
  work->work.transfer.pageable = false;
  work->stream = add_stream(StreamKind::non_blocking, run->priority);
  gpu_.submit_node({work.get()});
  retire_stream(work->stream);
}

bool Context::may_end(const model::Task& task) const {
  const Work& work = work_of(task);
  if (work.kind == OpKind::callback) return work.has_returned;
  if (const auto* run = std::get_if<std::shared_ptr<GraphRun>>(&work.action))
    return (*run)->unfinished == 0 && !(*run)->previous;
  if (fault != CUDA_SUCCESS || work.has_had_its_time) return true;
  if (const auto* launch = std::get_if<Launch>(&work.action)) return may_kernel_end(*launch);
  if (const auto* wait = std::get_if<AwaitRecord>(&work.action))
    return !wait->moment || wait->moment->has_come;
  const auto* wait = std::get_if<AwaitValue>(&work.action);
  return wait == nullptr || wait->is_met();
}

Index Context::choose(Index options) {
  return machine().pace.choose(options);
}

void Context::started(const model::Task& task) {
  Work& work = work_of(task);
  if (auto* launch = std::get_if<Launch>(&work.action); launch != nullptr && fault == CUDA_SUCCESS) {
    fault = begin_kernel(*launch);
    machine().has_changed = machine().has_changed || fault != CUDA_SUCCESS || launch->behaviour != nullptr;
  } else if (const auto* call = std::get_if<HostCall>(&work.action)) {
    // After a fault, CUDA calls only the functions that it can tell of it.
    work.has_returned = fault != CUDA_SUCCESS && call->callback == nullptr;
    if (!work.has_returned) machine().run_on_host(*this, work.self);
  } else if (const auto* run = std::get_if<std::shared_ptr<GraphRun>>(&work.action)) {
    waiting_graphs_.push_back(*run);
  }
}

void Context::finished(const model::Task& task) {
  Work& work = work_of(task);
  just_finished_ = std::exchange(work.self, nullptr);
  if (const auto* record = std::get_if<Record>(&work.action)) *record->moment = {true, machine().now};
  if (const auto* run = std::get_if<std::shared_ptr<GraphRun>>(&work.action)) (*run)->has_ended = true;
  if (fault == CUDA_SUCCESS) take_effect(work);
}

void Context::take_effect(Work& work) {
  if (const auto* launch = std::get_if<Launch>(&work.action)) fault = end_kernel(*launch);
  if (const auto* copy = std::get_if<Copy>(&work.action)) copy->perform();
  if (const auto* fill = std::get_if<Fill>(&work.action)) fill->perform();
  if (const auto* write = std::get_if<WriteValue>(&work.action)) write->word.store(write->value);
}

bool Context::watches_memory() const {
  return std::ranges::any_of(gpu_.busy_streams(), [&](Index stream) {
    const Work& work = work_of(gpu_.task_of(stream));
    const auto* launch = std::get_if<Launch>(&work.action);
    return gpu_.has_begun(stream) && !work.has_had_its_time &&
           (work.kind == OpKind::wait_value || (launch != nullptr && stand_in::watches_memory(*launch)));
  });
}

void Context::list_running_kernels(std::string& fields) const {
  for (const Index stream : gpu_.busy_streams()) {
    const Work& work = work_of(gpu_.task_of(stream));
    const auto* launch = std::get_if<Launch>(&work.action);
    if (launch == nullptr || !gpu_.has_begun(stream)) continue;
    fields += text("{}\t{}\t{}\t{}\t", printable(launch->kernel->signature.mangled), work.grid,
                   launch->shape.grid, launch->shape.block);
  }
}

}  // namespace streamjam::stand_in
