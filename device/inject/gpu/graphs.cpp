#include "device/inject/gpu/graphs.hpp"

#include "device/inject/gpu/host_functions.hpp"
#include "device/inject/gpu/streams.hpp"

namespace streamjam::inject {
namespace {

/// A launch reserves places just ahead of its own entry. They stay empty until a node starts, because the
/// order of a graph's nodes is not known before then. The nodes use them in turn, so this many may run at
/// once.
constexpr std::uint32_t most_reserved = 4;

}  // namespace

CUDA_HOST_NODE_PARAMS HostNodes::wrap(CUDA_HOST_NODE_PARAMS given) {
  if (given.fn == nullptr) return given;
  const Node node{this, given, place_of_host_function(reinterpret_cast<const void*>(given.fn))};
  const std::scoped_lock lock(mutex_);
  return {
      run,
      &nodes_.try_emplace({reinterpret_cast<std::uintptr_t>(given.fn), given.userData}, node).first->second};
}

void HostNodes::add_launch(const Entry& launch) {
  Launch added{.entry = launch, .owner = shared_from_this()};
  if (launch.stream != no_id) {
    auto& work = Streams::record(launch.stream).work;
    const std::uint32_t places = std::min(count, most_reserved);
    added.reserved = std::atomic_ref(work.count).fetch_add(places);
    for (std::uint32_t place = 0; place < places; ++place)
      publish(work.at(added.reserved + place), {.returned = launch.entered});
  }
  const std::scoped_lock lock(mutex_);
  launches_.push_back(std::move(added));
}

void HostNodes::remove_failed_launch(Stamp entered) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(launches_, [&](const Launch& launch) { return launch.entry.entered == entered; });
}

Entry HostNodes::start_run(Id place) {
  std::shared_ptr<HostNodes> outlasts_the_lock;
  const std::scoped_lock lock(mutex_);
  if (launches_.empty()) return {};
  Launch& launch = launches_.front();
  const std::uint64_t number = launch.reserved + (launch.started % most_reserved);
  Entry entry = launch.entry;
  // These stamps fall within the launch's own call, so the node comes after earlier work and before the
  // graph.
  entry.entered = entry.returned = launch.entry.entered + ++launch.started;
  entry.call = Call::host_function;
  entry.kind = WorkKind::callback;
  entry.object = place;
  if (entry.stream != no_id) {
    auto& work = Streams::record(entry.stream).work;
    if (load(work.count) - number <= work.entries.size()) publish(work.at(number), entry);
  }
  if (launch.started == count) {
    outlasts_the_lock = std::move(launch.owner);
    launches_.pop_front();
  }
  return entry;
}

void HostNodes::run(void* node) {
  const auto [owner, given, place] = *static_cast<const Node*>(node);
  const bool was_inside = std::exchange(this_thread.is_inside, true);
  const Entry entry = owner->start_run(place);
  this_thread.is_inside = was_inside;
  const CallbackRun run(entry);
  given.fn(given.userData);
}

void Graphs::add(CUgraphExec graph, std::shared_ptr<HostNodes> nodes) {
  // The end of the context may have destroyed an earlier graph with this handle.
  remove(graph);
  const std::scoped_lock lock(mutex_);
  if (nodes->count > 0) graphs_[graph] = std::move(nodes);
}

std::shared_ptr<HostNodes> Graphs::find(CUgraphExec graph) {
  const std::scoped_lock lock(mutex_);
  const auto found = graphs_.find(graph);
  return found == graphs_.end() ? nullptr : found->second;
}

void Graphs::remove(CUgraphExec graph) {
  const std::scoped_lock lock(mutex_);
  const auto removed = graphs_.extract(graph);
  if (removed && keeps_all_) kept_.push_back(removed.mapped());
}

}  // namespace streamjam::inject
