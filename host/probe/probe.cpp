#include "host/probe/probe.hpp"

#include <algorithm>
#include <cctype>

#include "common/text/format.hpp"

namespace streamjam::probe {
namespace {

std::string name_for(std::string gpu) {
  std::ranges::transform(gpu, gpu.begin(), [](unsigned char letter) {
    return std::isalnum(letter) != 0 ? std::tolower(letter) : '-';
  });
  return gpu;
}

void write_call(Node& entry, const MeasuredCall& measured, const CallRule& assumed) {
  const auto write = [&](std::string_view key, const auto& value, auto fallback) {
    if (value || fallback != decltype(fallback)::none)
      entry.child(value ? "measured" : "assumed").set(key, name_of(value.value_or(fallback)));
  };
  write("needs", measured.needs, assumed.needs);
  write("holds", measured.holds, assumed.holds);
  write("device_wait", measured.device_wait, assumed.device_wait);
  if (assumed.unsafe_in_capture) entry.child("assumed").set("unsafe_in_capture", "true");
}

}  // namespace

Measured measure(const RunExperiment& run, const DeviceLimits& device, const Profile& likely) {
  Measured measured{.numbers = {{"sms", device.sms},
                                {"blocks_per_sm", device.blocks_per_sm},
                                {"threads_per_sm", device.threads_per_sm},
                                {"shared_per_sm", device.shared_per_sm},
                                {"reserved_shared_per_block", device.reserved_shared_per_block}}};
  measure_limits(run, measured);
  measure_calls(run, likely, measured);
  return measured;
}

Node profile_of(const Measured& measured, const std::string& gpu) {
  const Profile base = load_profile(std::string(default_profile));
  Node root;
  root.set("version", "1");
  root.set("name", name_for(gpu));
  root.set("description", text("{}, as streamjam probe measured it.", gpu));
  root.set("base", base.name);
  Node& fits = root.child("fits");
  fits.kind = Node::Kind::list;
  fits.children = {Node::of(gpu)};
  for (const auto& [key, value] : measured.numbers) root.child(key).set("measured", std::to_string(value));
  if (const auto locks = measured.work_locks_its_stream)
    root.child("work_locks_its_stream").set("measured", text("{}", *locks));
  for (const auto& [call, rule] : measured.calls) {
    if (rule.needs || rule.holds || rule.device_wait)
      write_call(root.child("calls").child(name_of(call)), rule, base.calls.at(static_cast<Index>(call)));
  }
  return root;
}

}  // namespace streamjam::probe
