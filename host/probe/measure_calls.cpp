#include <boost/algorithm/string/replace.hpp>

#include <algorithm>

#include "common/text/format.hpp"
#include "host/probe/probe.hpp"

namespace streamjam::probe {
namespace {

/// A step that makes one kind of call, in an idle stream `own`.
struct Sample {
  Call call;
  std::string step;
  /// What it needs to have been done before.
  std::string before;
};

std::vector<Sample> samples(const Measured& measured) {
  std::vector<Sample> all{
      {Call::launch, "{launch: k, stream: own}"},
      {Call::module_load, "{launch: in-new-module, stream: own, cold: module}"},
      {Call::function_load, "{launch: new-function, stream: own, cold: function}"},
      {Call::stack_growth, "{launch: deep, stream: own, stack: 16KiB}"},
      {Call::printf_setup, "{launch: talks, stream: own, prints: true}"},
      {Call::graph_launch, "{graph: [{launch: k}], stream: own}"},
      {Call::copy_async, "{copy: to-host, stream: own}"},
      {Call::legacy_copy, "{copy: to-host, async: false}"},
      {Call::memset, "{call: memset, stream: own}"},
      {Call::record, "{record: now, stream: own}"},
      {Call::wait_event, "{wait_event: earlier, stream: own}", "{record: earlier, stream: other}"},
      {Call::stream_value, "{write_value: word, stream: own}"},
      {Call::host_function, "{callback: [{spin: 0}], stream: own}"},
      {Call::allocate, "{alloc: more}"},
      {Call::stream_ordered_memory, "{alloc: ordered, memory: stream-ordered, stream: own}"},
      {Call::free, "{free: block}", "{alloc: block}"},
      {Call::free_host, "{free: page}", "{alloc: page, memory: pinned}"},
      {Call::unregister, "{free: range}", "{alloc: range, memory: registered}"},
      {Call::set_limit, "{call: set-limit}"},
      {Call::create_stream, "{create_stream: fresh}"},
      {Call::destroy_stream, "{destroy_stream: spent}", "{create_stream: spent}"},
      {Call::capture, "{graph: [{launch: k}], stream: own, capture: relaxed}"},
      {Call::stream_sync, "{sync: own}"},
      {Call::event_sync, "{sync: past}", "{record: past, stream: other}"},
      {Call::query, "{call: query, stream: own}"},
      {Call::information, "{call: mem-info}"},
  };
  if (const auto pool = measured.numbers.find("stream_pool"); pool != measured.numbers.end()) {
    all.push_back({Call::stream_pool_growth, "{create_stream: one-more}",
                   text("{{create_stream: filler, count: {}}}", pool->second - HeldKernel::usual_streams)});
  }
  return all;
}

/// Ways to make a call block that would not by itself. Each experiment's last step is that call.
std::vector<std::pair<Call, HeldKernel>> blocked_calls() {
  const auto flood = [](std::string_view step) {
    return HeldKernel{{"{launch: k, stream: held, times: 900}", text("{{repeat: 3000, steps: [{}]}}", step)}};
  };
  const std::string plain_copy = "{copy: to-host, async: false}";
  return {
      {Call::launch, flood("{launch: k, stream: held}")},
      {Call::graph_launch, flood("{graph: [{launch: k}], stream: held}")},
      {Call::memset, flood("{call: memset, stream: held}")},
      {Call::stream_value, flood("{write_value: word, stream: held}")},
      {Call::copy_async, {{"{copy: to-host, stream: held, memory: pageable}"}}},
      {Call::copy, {.steps = {plain_copy}, .stream = "default", .default_stream = "per-thread"}},
      {Call::legacy_copy, {.steps = {plain_copy}, .stream = "side"}},
      // The held kernel's own launch is the call, so the caller never gets to this step.
      {Call::blocking_launch, {.steps = {"{spin: 0}"}, .variables = "CUDA_LAUNCH_BLOCKING: 1"}},
      {Call::stream_sync, {{"{sync: held}"}}},
      {Call::event_sync, {{"{record: behind, stream: held}", "{sync: behind}"}}},
      {Call::device_sync, {{"{sync: device}"}}},
  };
}

class Calls {
 public:
  Calls(const RunExperiment& run, const Profile& likely, Measured& measured)
      : run_(run), likely_(likely), measured_(measured), samples_(samples(measured)) {}

  void measure() {
    std::vector<Sample> harmless;
    for (const Sample& sample : samples_) {
      if (likely(sample.call).device_wait == DeviceWait::none) {
        harmless.push_back(sample);
      } else {
        try_alone(sample);
      }
    }
    try_together(harmless);
    for (const auto& [call, experiment] : blocked_calls()) {
      if (!measured_.calls[call].holds)
        note_lock(call, experiment, beside_sentinels(text("blocked-{}", name_of(call)), experiment));
    }
    measure_needs();
    const Standstill same_stream(run_, "calls-in-one-stream",
                                 {.steps = {"{copy: to-host, stream: held, memory: pageable}"},
                                  .bystanders = {{"launcher", {"{launch: k, stream: held}"}}}});
    if (same_stream.steps_done() == 0)
      measured_.work_locks_its_stream = same_stream.steps_done("launcher") == 0;
  }

 private:
  [[nodiscard]] const CallRule& likely(Call call) const { return likely_.calls.at(static_cast<Index>(call)); }

  /// After each call comes a kernel in another stream, which a fence holds back.
  static HeldKernel each_with_a_kernel(const std::vector<Sample>& batch) {
    HeldKernel experiment;
    for (const Sample& sample : batch) {
      if (!sample.before.empty()) experiment.before.push_back(sample.before);
      experiment.steps.insert(experiment.steps.end(),
                              {sample.step, "{launch: k, stream: other}", "{sync: other}"});
    }
    return experiment;
  }

  void try_together(std::vector<Sample> batch) {
    while (!batch.empty()) {
      const Index passed =
          Standstill(run_, text("calls-from-{}", name_of(batch.front().call)), each_with_a_kernel(batch))
              .steps_done() /
          3;
      for (Index index = 0; index < passed; ++index)
        measured_.calls[batch[index].call].device_wait = DeviceWait::none;
      if (passed == batch.size()) return;
      try_alone(batch[passed]);
      batch.erase(batch.begin(), batch.begin() + static_cast<std::ptrdiff_t>(passed) + 1);
    }
  }

  void try_alone(const Sample& sample) {
    const HeldKernel experiment = each_with_a_kernel({sample});
    const Standstill standstill = beside_sentinels(text("call-{}", name_of(sample.call)), experiment);
    const DeviceWait if_returned =
        standstill.steps_done() < experiment.steps.size() ? DeviceWait::fence : DeviceWait::none;
    measured_.calls[sample.call].device_wait = standstill.steps_done() == 0 ? DeviceWait::call : if_returned;
    if (standstill.steps_done() == 0) note_lock(sample.call, experiment, standstill);
  }

  /// The sentinels' calls are those that define the lock levels, from the strongest down.
  Standstill beside_sentinels(const std::string& name, HeldKernel experiment) {
    experiment.bystanders = {{"submissions", {"{record: sentinel, stream: other}"}},
                             {"launches", {"{launch: k, stream: other}"}},
                             {"resources", {"{alloc: sentinel}"}}};
    return {run_, name, experiment};
  }

  void note_lock(Call call, const HeldKernel& experiment, const Standstill& standstill) {
    if (standstill.steps_done() == experiment.steps.size()) return;
    Lock lock = standstill.steps_done("resources") == 0 ? Lock::resources : Lock::none;
    // A blocking launch stays in its call even if it has got through.
    if (standstill.has_stalled_work("launches")) lock = Lock::launches;
    if (standstill.steps_done("submissions") == 0) lock = Lock::submissions;
    measured_.calls[call].holds = lock;
    // The calls that are tried beside a holder need streams of their own, and an idle legacy stream.
    if (call != Call::stream_pool_growth && experiment.stream == "held") holders_.emplace(lock, experiment);
  }

  /// A call that waits for the GPU blocks whatever it needs, so that part of its rule cannot be seen.
  void measure_needs() {
    std::vector<Sample> unstopped;
    std::ranges::copy_if(samples_, std::back_inserter(unstopped), [&](const Sample& sample) {
      return measured_.calls[sample.call].device_wait != DeviceWait::call;
    });
    for (const auto& [lock, holder] : holders_) {
      if (lock == Lock::none) continue;
      const auto stopped = stopped_by(lock, holder, unstopped);
      for (const Call call : stopped) measured_.calls[call].needs = lock;
      std::erase_if(unstopped,
                    [&](const Sample& sample) { return std::ranges::count(stopped, sample.call) > 0; });
    }
    if (!holders_.contains(Lock::submissions)) return;
    for (const Sample& sample : unstopped) {
      if (measured_.calls[sample.call].device_wait == DeviceWait::none)
        measured_.calls[sample.call].needs = Lock::none;
    }
  }

  /// Each call has a thread of its own. One that waits for the lock may keep later ones waiting too, and a
  /// fence holds all later work back. So those likely to pass go first, and those that fence last.
  std::vector<Call> stopped_by(Lock lock, HeldKernel experiment, std::vector<Sample> batch) {
    std::ranges::stable_sort(batch, {}, [&](const Sample& sample) {
      const Lock needs = likely(sample.call).needs;
      return std::pair{needs != Lock::none && lock >= needs, measured_.calls[sample.call].device_wait};
    });
    for (const Sample& sample : batch) {
      const std::string name(name_of(sample.call));
      if (!sample.before.empty()) experiment.before.push_back(sample.before);
      if (sample.step.find("own") != std::string::npos)
        experiment.more_streams.push_back(text("for-{}: non-blocking", name));
      experiment.bystanders.push_back({name, {boost::replace_all_copy(sample.step, "own", "for-" + name)}});
    }
    const Standstill standstill(run_, text("calls-beside-{}-lock", name_of(lock)), experiment);
    std::vector<Call> stopped;
    for (const Sample& sample : batch) {
      const std::string name(name_of(sample.call));
      const bool is_past_capture =
          sample.call == Call::capture && standstill.call_of(name) == "cudaGraphLaunch";
      if (standstill.steps_done(name) == 0 && !is_past_capture) stopped.push_back(sample.call);
    }
    return stopped;
  }

  const RunExperiment& run_;
  const Profile& likely_;
  Measured& measured_;
  std::vector<Sample> samples_;
  /// For each level, from the weakest, an experiment whose caller blocks and holds it.
  std::map<Lock, HeldKernel> holders_;
};

}  // namespace

void measure_calls(const RunExperiment& run, const Profile& likely, Measured& measured) {
  Calls(run, likely, measured).measure();
}

}  // namespace streamjam::probe
