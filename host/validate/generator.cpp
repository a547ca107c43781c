#include "host/validate/generator.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/split.hpp>

#include <random>

#include "common/input/yaml.hpp"
#include "common/plan/compile.hpp"
#include "common/text/format.hpp"
#include "host/validate/grammar.hpp"

namespace streamjam {
namespace {

/// The grammar of small scenarios. A "part" is a group of related steps, such as a wait and its signal. In a
/// text:
/// - `#` is replaced by the part's number, which keeps the names in different parts apart.
/// - `;` separates steps of one thread. Steps of other parts may come between them.
/// - `|` separates steps whose threads are chosen separately, and may turn out to be the same thread.
const Grammar& grammar() {
  static const Grammar rules{
      {"stream", {"left", "right", "left", "right", "side", "default", "default", "<rare stream>"}},
      {"rare stream", {"urgent", "green", "lane", "legacy", "per-thread"}},
      {"in", {"stream: <stream>"}},
      {"shape", {"", "", "", "", "", "", ", grid: 4", ", <wide shape>"}},
      {"wide shape",
       {"grid: $sms, block: 1024", "grid: 264, block: 1024", "grid: 300, block: 1024",
        "grid: $sms, shared: 150KiB", "block: 1024"}},
      {"first use", {"cold: function", "cold: module", "stack: 4KiB", "prints: true"}},
      {"direction", {"to-device", "to-host"}},
      {"bytes", {"1KiB", "1KiB", "256KiB", "4MiB"}},
      {"memory", {"device", "pinned", "registered"}},
      {"capture", {"", "", ", capture: thread-local", ", capture: relaxed", ", capture: global"}},

      {"handoff", {"<waiter>|<raiser>"}},
      {"waiter",
       {"{launch: consume, <in>, waits: f#<shape>}", "{launch: consume, <in>, waits: f#<shape>}",
        "{launch: consume, <in>, waits: f#}", "{await: f#}", "{wait_value: f#, <in>}",
        "{callback: [{await: f#}], <in>}", "{graph: [{launch: consume, waits: f#}, {launch: after}], <in>}"}},
      {"raiser",
       {"{launch: produce, <in>, sets: f#<shape>}", "{set: f#}", "{launch: produce, <in>, sets: f#}",
        "{set: f#}", "{launch: produce, <in>, announces: f#}", "{launch: new#, <in>, <first use>, sets: f#}",
        "{write_value: f#, <in>}", "{copy: <direction>, <in>, bytes: <bytes>, sets: f#}",
        "{callback: [{set: f#}], <in>}", "{graph: [{launch: before}, {launch: produce, sets: f#}], <in>}"}},

      {"other",
       {"{launch: work, <in>}", "{sync: <stream>}", "{launch: work, <in>, times: 2, takes: 200us}",
        "{sync: <stream>}", "{sync: device}", "<memory steps>", "<copy>", "<events>", "<locks>", "<call>",
        "<host steps>", "<compound>", "<rare>"}},
      {"memory steps",
       {"{alloc: b#, memory: <memory>};{free: b#}", "{alloc: b#, memory: <memory>, bytes: 1MiB}, {free: b#}",
        "{alloc: b#, memory: stream-ordered, stream: left};{free: b#, stream: left}"}},
      {"copy",
       {"{copy: <direction>, <in>, bytes: <bytes>}",
        "{copy: <direction>, <in>, memory: pageable, bytes: <bytes>}", "{copy: <direction>, async: false}",
        "{copy: <direction>, async: false, memory: pageable}"}},
      {"events",
       {"{record: e#, <in>};{wait_event: e#, <in>}", "{record: e#, <in>};{sync: e#}",
        "{record: e#, <in>}|{wait_event: e#, <in>}"}},
      {"locks",
       {"{lock: m};{unlock: m}|{lock: m}, {unlock: m}",
        "{lock: m};{unlock: m}|{callback: [{lock: m}, {unlock: m}], <in>}",
        "{lock: m}, {lock: n}, {unlock: n}, {unlock: m}|{lock: n}, {lock: m}, {unlock: m}, {unlock: n}"}},
      {"call",
       {"{call: memset, <in>}", "{call: query, <in>}", "{call: set-limit}", "{call: mem-info}",
        "{call: free-null}", "{call: is-capturing, <in>}"}},
      {"host steps", {"{barrier: x#}|{barrier: x#}", "{sleep: 2ms}", "{spin: 50us}", "{await_blocked: t0}"}},
      {"compound",
       {"{callback: [{spin: 10us}], <in>}",
        "{graph: [{launch: node, times: 2}, {call: memset}], <in><capture>}",
        "{each: lane, steps: [{launch: member, stream: lane}]}",
        "{repeat: 2, steps: [{launch: again, <in>}]}",
        "{create_stream: s#, kind: non-blocking};{launch: work, stream: s#};{destroy_stream: s#}"}},
      {"rare",
       {"{launch: new#, <in>, <first use>}",
        "{launch: writer, <in>, writes: data}|{launch: reader, <in>, reads: data}",
        "{launch: work, <in><shape>}", "{launch: flood, <in>, times: 300}"}},

      {"env",
       {"", "", "", "", "", "", "CUDA_DEVICE_MAX_CONNECTIONS: 1", "CUDA_DEVICE_MAX_CONNECTIONS: 2",
        "CUDA_LAUNCH_BLOCKING: 1", "CUDA_MODULE_LOADING: EAGER, CUDA_SCALE_LAUNCH_QUEUES: 0.25x"}},
      {"default stream", {"legacy", "per-thread"}},
      {"rounds", {"1", "1", "1", "1", "2", "4"}},
      {"copies", {"1", "1", "1", "1", "1", "1", "1", "2"}},
  };
  return rules;
}

std::vector<std::string> split(const std::string& whole, char separator) {
  std::vector<std::string> parts;
  boost::split(parts, whole, [&](char letter) { return letter == separator; });
  return parts;
}

class ScenarioGenerator {
 public:
  explicit ScenarioGenerator(const Draw& draw) : draw_(draw), threads_(1 + ((draw(6) + 3) / 4)) {}

  std::string scenario() {
    for (Index left = 1 + (draw_(3) / 2); left > 0; --left) add_part("<handoff>");
    for (Index left = 1 + draw_(4); left > 0; --left) add_part("<other>");
    const auto rounds = expanded("<rounds>");
    const auto copies = expanded("<copies>");
    std::string threads;
    for (Index thread = 0; thread < threads_.size(); ++thread) {
      if (threads_[thread].empty()) continue;
      threads += text("  t{}:\n    default_stream: {}\n", thread, expanded("<default stream>"));
      if (copies != "1") threads += text("    count: {}\n", copies);
      if (rounds != "1") threads += text("    repeat: {}\n", rounds);
      threads += text("    steps: [{}]\n", join(threads_[thread], ", "));
    }
    const auto variables = expanded("<env>");
    return text("{}{}{}threads:\n{}", variables.empty() ? "" : text("env: {{{}}}\n", variables),
                declared("streams", threads,
                         {"left: non-blocking", "right: non-blocking", "side: blocking",
                          "urgent: {kind: non-blocking, priority: -1}", "green: {sms: 8}",
                          "lane: {kind: non-blocking, count: 3}"}),
                declared("buffers", threads, {"data: device"}), threads);
  }

 private:
  std::string expanded(std::string pattern) { return expand(grammar(), std::move(pattern), draw_); }

  void add_part(const std::string& pattern) {
    const auto part = boost::replace_all_copy(expanded(pattern), "#", std::to_string(++parts_));
    Index thread = draw_(threads_.size());
    for (const auto& own : split(part, '|')) {
      auto& steps = threads_[thread];
      Index place = 0;
      for (const auto& step : split(own, ';')) {
        place += draw_(steps.size() - place + 1);
        steps.insert(steps.begin() + static_cast<std::ptrdiff_t>(place++), step);
      }
      thread = (thread + 1 + draw_(threads_.size())) % threads_.size();
    }
  }

  /// The YAML line for `key`, with only the declarations whose names appear in `threads`.
  static std::string declared(std::string_view key, const std::string& threads, Words declarations) {
    std::erase_if(declarations, [&](std::string_view entry) {
      return threads.find(entry.substr(0, entry.find(':'))) == std::string::npos;
    });
    return declarations.empty() ? "" : text("{}: {{{}}}\n", key, join(declarations, ", "));
  }

  const Draw& draw_;
  std::vector<std::vector<std::string>> threads_;
  int parts_ = 0;
};

}  // namespace

std::string draw_scenario(const Draw& draw) {
  return ScenarioGenerator(draw).scenario();
}

std::string generate_scenario(std::uint64_t seed, Family family) {
  static const Profile profile = load_profile(std::string(default_profile));
  std::mt19937_64 random(seed);
  const Draw draw = [&](Index count) { return random() % count; };
  while (true) {
    const Node root =
        parse_yaml(family == Family::services ? text("name: service-{}\n{}", seed, draw_service(draw))
                                              : text("name: generated-{}\n{}", seed, draw_scenario(draw)));
    try {
      compile(make_scenario(root, ""), profile);
      return write_yaml(root);
    } catch (const InputError&) {
      continue;
    }
  }
}

}  // namespace streamjam
