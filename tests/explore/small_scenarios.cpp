#include "tests/explore/small_scenarios.hpp"

#include "common/input/yaml.hpp"
#include "common/text/format.hpp"

namespace streamjam::testing {
namespace {

void collect_step_lists(Node& node, std::vector<Node*>& lists) {
  if (node.key == "steps" && node.children.size() > 1) lists.push_back(&node);
  for (Node& child : node.children) collect_step_lists(child, lists);
}

}  // namespace

Profile cramped_gpu(const Draw& draw) {
  Profile profile = h100();
  profile.connections = 1 + draw(2);
  profile.launch_queue_depth = 3;
  profile.callback_queue_depth = 1 + draw(2);
  profile.resident_kernels = 1 + draw(4);
  profile.device.sms = 16;
  return profile;
}

void plant_fault(Scenario& scenario, const Draw& draw) {
  std::vector<Node*> lists;
  collect_step_lists(scenario.root, lists);
  if (lists.empty()) return;
  auto& steps = lists[draw(lists.size())]->children;
  const auto chosen = steps.begin() + static_cast<std::ptrdiff_t>(draw(steps.size()));
  Node step = std::move(*chosen);
  steps.erase(chosen);
  if (draw(3) > 0)
    steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(draw(steps.size() + 1)), std::move(step));
}

Scenario small_service(const Draw& draw) {
  Scenario scenario = scenario_of(draw_service(draw));
  const Index size = draw(3);
  scenario.set_param("workers", size == 0 ? "2" : "1");
  scenario.set_param("rounds", size == 0 ? "1" : std::to_string(size + 1));
  return scenario;
}

Scenario small_hand_over(const Draw& draw) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma): a long text takes several lines.
  static const Grammar rules{
      {"in", {"stream: a", "stream: a", "stream: b", "stream: side", "stream: legacy"}},
      {"rounds", {"1", "2", "2", "3"}},
      {"drain",
       {"{sync: a}", "{sync: device}", "{record: e, stream: a}, {sync: e}", "{sync: legacy}",
        "{copy: to-host, async: false}"}},
      {"give",
       {"<drain>, {set: f}", "{launch: s, stream: a, sets: f}", "{callback: [{set: f}], stream: a}",
        "{record: r, stream: a}, {set: f}", "{write_value: f, stream: a}",
        "{launch: s, <in>, announces: f}"}},
      {"get",
       {"{await: f}", "{await: f}", "{wait_value: f, stream: b}", "{launch: g, stream: b, waits: f}",
        "{await: f}, {wait_event: r, stream: b}", "{callback: [{await: f}], stream: b}"}},
      {"give back",
       {"{sync: b}, {set: g}", "{launch: s, stream: b, sets: g}", "{set: g}",
        "{graph: [{launch: s, sets: g}], <in>}"}},
      {"get back", {"{await: g}", "{launch: g, stream: a, waits: g}", "{sleep: 1us}"}},
      {"write",
       {"{launch: w, stream: a, writes: d}", "{launch: w, <in>, writes: d}",
        "{graph: [{launch: w, writes: d}], stream: a}"}},
      {"read", {"{launch: r, stream: b, reads: d}", "{launch: r, <in>, reads: d}"}},
      {"guarded",
       {"{launch: k, <in>}", "{launch: k, <in>, times: 3}", "{sync: a}", "{set: f}", "{await: f}",
        "{lock: n}, {unlock: n}", "{callback: [{lock: m}, {unlock: m}], <in>}", "{launch: k, <in>, waits: f}",
        "{call: set-limit}", "{record: o, <in>}, {sync: o}", "{copy: to-host, <in>, memory: pageable}",
        "{copy: to-device, <in>, bytes: 256KiB}", "{launch: new, <in>, cold: function}"}},
      {"step",
       {"{lock: m}, <guarded>, {unlock: m}", "{lock: n}, <guarded>, {unlock: n}", "<guarded>", "<guarded>",
        "<give>", "{launch: k, <in>, waits: f, grid: 32, block: 1024}", "{wait_event: r, <in>}",
        "{wait_value: f, <in>}", "{repeat: 2, steps: [<guarded>]}", "<drain>"}},
      {"notify",
       {"{callback: [{lock: m}, {unlock: m}], <in>}", "{callback: [{lock: m}, {unlock: m}], <in>}",
        "<step>"}},
      {"own", {"{sleep: 1us}", "{launch: k, stream: a}", "{record: o, stream: a}"}},
      {"own side", {"{sync: side}", "{record: s, stream: side}, {sync: s}", "{sleep: 1us}"}},
      {"maybe", {"", "", "{set: g}, ", "<notify>, "}},
      {"join",
       {"{await: f, count: 2}", "{await: f, count: 2}", "{await: f}",
        "{wait_value: f, count: 2, stream: a}"}},
      {"done",
       {"{sync: b}, {set: f}", "{launch: s, stream: b, sets: f}", "{set: f}",
        "{sync: b}, {set: f}, {set: f}"}},
      {"capture",
       {"{graph: [{launch: c}], stream: b, capture: <mode>}",
        "{graph: [{launch: c}], stream: side, capture: <mode>}",
        "{graph: [{launch: c}, {sync: a}], stream: b, capture: <mode>}"}},
      {"mode", {"thread-local", "relaxed"}},
      {"memory", {"memory: stream-ordered, <in>", "memory: device"}},
      {"threads",
       {"p: {repeat: $r, steps: [<write>, <give>, <get back>]}, c: {repeat: $r, steps: [<get>, <read>, <give "
        "back>]}",
        "p: {steps: [{set: g}, {repeat: $r, steps: [<get back>, <write>, <give>]}]}, c: {repeat: $r, steps: "
        "[<get>, <read>, <give back>]}",
        "p: {repeat: $r, steps: [<write>, <drain>, {barrier: x}, {barrier: x}]}, c: {repeat: $r, steps: "
        "[{barrier: x}, <read>, {sync: b}, {barrier: x}]}",
        "p: {repeat: $r, steps: [<write>, <give>, <get>, <read>, <give back>, <get back>]}",
        "p: {steps: [<write>, <give>]}, q: {steps: [<write>, {sync: a}, {set: f}]}, c: {repeat: 2, steps: "
        "[{await: f}, <read>]}",
        "p: {repeat: $r, steps: [{alloc: h, <memory>}, <give>, <get back>, {free: h, <in>}]}, "
        "c: {repeat: $r, steps: [<get>, {launch: u, stream: b, writes: h}, <give back>]}",
        "p: {count: 2, repeat: $r, steps: [<give>, {await: g}]}, "
        "c: {repeat: $r, steps: [{await: f, count: 2}, <guarded>, <give back>]}",
        "p: {repeat: $r, steps: [<step>, <give>]}, c: {steps: [{await: f, count: <rounds>}, {lock: m}, "
        "<drain>, {unlock: m}]}",
        "p: {repeat: $r, steps: [<guarded>, {lock: m}, {launch: k, <in>}, {unlock: m}, <notify>]}, c: "
        "{steps: [<step>, <notify>]}",
        "p: {repeat: $r, steps: [<notify>, {callback: [{set: g}], <in>}, <maybe>{await: g}, {lock: m}, "
        "<drain>, {unlock: m}]}, c: {steps: [<notify>]}",
        "p: {repeat: $r, steps: [{launch: k, stream: a}, <own>, {lock: m}, <drain>, {unlock: m}]}, "
        "c: {steps: [{launch: k, stream: b}, {callback: [{lock: m}, {unlock: m}], stream: b}, {launch: k, "
        "stream: b}]}, "
        "q: {repeat: $r, steps: [{launch: k, stream: side}, <own side>]}",
        "p: {repeat: $r, steps: [<write>, {sync: a}, {set: g}, <join>]}, "
        "c: {count: 2, repeat: $r, steps: [{await: g}, {launch: r, stream: b, reads: d}, <done>]}",
        "p: {steps: [<maybe>{repeat: $r, steps: [{set: g}, <join>]}]}, "
        "c: {repeat: $r, steps: [{await: g}, <done>]}, q: {repeat: $r, steps: [<get back>, {set: f}]}",
        "p: {repeat: $r, steps: [<capture>, <step>]}, c: {steps: [<step>]}",
        "p: {repeat: $r, steps: [<step>, <step>, <step>]}",
        "p: {repeat: $r, steps: [<step>, <step>]}, c: {steps: [<step>, <step>]}",
        "p: {steps: [<step>, <step>, <step>]}, c: {steps: [<step>, <step>]}",
        "p: {count: 2, steps: [<step>, <step>]}, c: {steps: [<step>]}",
        "p: {count: 2, steps: [{lock: m$i}, {lock: n$i}, {unlock: n$i}, {unlock: m$i}]}, "
        "c: {count: 2, steps: [{lock: n$i}, <step>, {lock: m$i}, {unlock: m$i}, {unlock: n$i}]}"}}};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  return scenario_of(
      expand(rules,
             "params: {r: <rounds>}\nstreams: {a: non-blocking, b: non-blocking, side: blocking}\n"
             "buffers: {d: device}\nflags: [f, g]\nevents: [r]\nthreads: {<threads>}",
             draw));
}

Scenario small_record(const Draw& draw) {
  static const Grammar rules{
      {"in", {"stream: a", "stream: b", "stream: legacy"}},
      {"step",
       {"{launch: k, <in>}", "{sync: a}", "{set: f}", "{lock: m}, <inner>, {unlock: m}",
        "{lock: n}, <inner>, {unlock: n}", "{callback: [{repeat: 2, steps: [{set: f}]}], <in>}",
        "{callback: [{lock: m}, {unlock: m}], <in>}, {sync: device}",
        "{graph: [{launch: g, times: 2, sets: f}], <in>}", "{launch: w, stream: a, writes: d}",
        "<counting>"}},
      {"inner", {"{sync: a}", "{lock: n}, {unlock: n}", "{sleep: 1us}"}},
      {"counting",
       {"{await: f}", "{launch: r, <in>, reads: d}", "{launch: k, <in>, waits: f}", "{barrier: x}"}},
      {"edge",
       {"{sleep: 1us}", "{sleep: 1us}", "<step>", "{await: f, count: 3}", "{repeat: 2, steps: [{set: f}]}"}}};
  std::string threads;
  for (const auto* name : {"p", "c"}) {
    const auto round = expand(rules, draw(2) == 0 ? "<step>, " : "<step>, <step>, ", draw);
    auto steps = expand(rules, "<edge>, ", draw);
    for (Index left = 2 + draw(3); left > 0; --left) steps += round;
    threads += text("  {}: {{steps: [{}{}]}}\n", name, steps, expand(rules, "<edge>", draw));
  }
  return scenario_of("streams: {a: non-blocking, b: blocking}\nbuffers: {d: device}\nflags: [f]\nthreads:\n" +
                     threads);
}

}  // namespace streamjam::testing
