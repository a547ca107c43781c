// A context's streams and calls. context_work.cpp has what happens on its GPU.

#include "device/stand_in/machine/context.hpp"

#include <algorithm>

#include "device/stand_in/machine/machine.hpp"

namespace streamjam::stand_in {
namespace {

// An event may be waited for in another context, or be recorded by a graph, so the stand-in follows events
// itself. To the model, every record is of one event, and every wait is for another that is never recorded.
constexpr Index recorded_event = 0;
constexpr Index awaited_event = 1;

Plan first_plan(const Rules& rules) {
  const StreamTraits legacy{.kind = StreamKind::legacy, .sms = {0, rules.profile().device.sms}};
  return {.rules = rules, .streams = {{.traits = legacy}}, .events = {"recorded", "awaited"}};
}

}  // namespace

Context::Context(int gpu_number, const Rules& rules)
    : device(gpu_number), plan_(first_plan(rules)), gpu_(plan_), api_(plan_) {
  reset();
}

Index Context::add_stream(StreamKind kind, int priority) {
  const auto idle =
      std::ranges::find_if(retired_, [&](Index old) { return gpu_.has_reached(gpu_.end_of(old)); });
  Index stream = plan_.streams.size();
  if (idle != retired_.end()) {
    stream = *idle;
    retired_.erase(idle);
  } else {
    plan_.streams.emplace_back();
    gpu_.grow();
    api_.grow();
  }
  plan_.streams[stream].traits = {kind, priority, {0, rules().profile().device.sms}};
  return stream;
}

void Context::need(Work& call, Call set_up, std::uint64_t subject) {
  const auto [place, is_new] = set_ups_.try_emplace({set_up, subject}, plan_.set_ups.size());
  if (is_new) {
    plan_.set_ups.push_back(set_up);
    api_.grow();
  }
  if (!api_.first_uses().is_done(place->second)) call.kernel.set_ups.push_back(place->second);
}

void Context::need(Work& call, const Module& module) {
  if (!rules().loads_eagerly()) need(call, Call::module_load, module.number);
}

void Context::need(Work& call, const Kernel& kernel) {
  need(call, *kernel.module);
  if (!rules().loads_eagerly()) need(call, Call::function_load, kernel.number);
}

void Context::need_memory_for(Work& call, const Kernel& kernel) {
  if (kernel.description == nullptr) return;
  if (auto& stack = limits[CU_LIMIT_STACK_SIZE]; kernel.description->stack_bytes > stack) {
    stack = kernel.description->stack_bytes;
    need(call, Call::stack_growth, stack);
    // The one that blocks most comes first.
    std::ranges::reverse(call.kernel.set_ups);
  }
  if (kernel.description->prints) need(call, Call::printf_setup, 0);
}

std::shared_ptr<Allocation> Context::copy_of(Variable& variable) {
  auto copy = variable.copies[this].lock();
  if (copy) return copy;
  copy = std::make_shared<Allocation>(this, Memory::device, std::max<std::size_t>(variable.bytes, 1));
  copy->is_variable = true;
  machine().memory.add(copy);
  variable.copies[this] = copy;
  return copy;
}

void Context::reset() {
  fault = CUDA_SUCCESS;
  set_ups_.clear();
  peers.clear();
  limits = {{CU_LIMIT_STACK_SIZE, 1024},
            {CU_LIMIT_PRINTF_FIFO_SIZE, 1U << 20U},
            {CU_LIMIT_MALLOC_HEAP_SIZE, 8U << 20U}};
}

void Context::enter(const std::shared_ptr<Work>& call) {
  if (free_callers_.empty()) {
    free_callers_.push_back(plan_.threads.size());
    plan_.threads.emplace_back();
    api_.grow();
  }
  call->thread = free_callers_.back();
  free_callers_.pop_back();
  call->object = call->kind == OpKind::record ? recorded_event : awaited_event;
  if (call->kind == OpKind::launch) call->grid = ++machine().grids;
  if (queues_work(call->kind)) call->self = call;
  api_.enter({call.get()});
}

bool Context::advance(Work& call) {
  if (!api_.advance(call.thread, gpu_, *this)) return false;
  free_callers_.push_back(call.thread);
  if (auto* copy = std::get_if<Copy>(&call.action); copy != nullptr && call.self) copy->stage();
  return true;
}

}  // namespace streamjam::stand_in
