#include <boost/algorithm/string/replace.hpp>

#include "common/text/format.hpp"
#include "host/validate/grammar.hpp"

namespace streamjam {
namespace {

/// A service is a chain of pools of workers. In a text, `#` is the number of the pool and `@` that of the
/// pool before it. `own` is the worker's main stream. A few texts are faults, and some mixtures can hang.
const Grammar& service_grammar() {
  static const Grammar rules{
      {"workers", {"2", "3", "4", "8", "16"}},
      {"rounds", {"2", "10", "50", "300"}},
      {"own", {"lane#", "lane#", "lane#", "lane#", "per-thread", "blocking#", "common", "legacy"}},
      {"mutex", {"queue#", "queue#", "stats"}},
      {"shape", {"", "", ", times: 3", ", grid: 64, block: 256", ", grid: 300, block: 1024"}},

      {"take",
       {"", "{lock: <mutex>}, {unlock: ^}, ", "{lock: <mutex>}, {set: taken}, {unlock: ^}, ",
        "{copy: to-device, stream: own, bytes: 256KiB}, "}},
      {"receive",
       {"{await: full@_$i}, {wait_event: made@_$i, stream: own}, {set: empty@_$i}, ",
        "{await: full@_$i}, {lock: queue@}, {set: empty@_$i}, {unlock: queue@}, "}},
      {"work",
       {"{launch: infer, stream: own<shape>}, ", "{launch: infer, stream: own<shape>}, ",
        "{lock: <mutex>}, {launch: infer, stream: own}, {unlock: ^}, ",
        "{graph: [{launch: node, times: 2}], stream: own}, ", "<two streams>", "<two streams>", "<memory>",
        "<rare work>"}},
      {"two streams",
       {"{launch: decode, stream: side#, writes: frame#}, {record: in#_$i, stream: side#}, <join>"
        "{launch: infer, stream: own, reads: frame#}, "}},
      {"join",
       {"{wait_event: in#_$i, stream: own}, ", "{wait_event: in#_$i, stream: own}, ", "{sync: side#}, ",
        "{sync: in#_$i}, ", ""}},
      {"memory",
       {"{alloc: scratch#, memory: stream-ordered, stream: own}, {launch: fill, stream: own, writes: "
        "scratch#}, "
        "{free: scratch#, stream: own}, ",
        "{alloc: scratch#}, {launch: fill, stream: own, writes: scratch#}, {free: scratch#}, ",
        "{alloc: scratch#, memory: stream-ordered, stream: own}, {record: got#_$i, stream: own}, "
        "{wait_event: got#_$i, stream: side#}, {launch: fill, stream: side#, writes: scratch#}, "
        "{record: in#_$i, stream: side#}, <join>{free: scratch#, stream: own}, "}},
      {"rare work",
       {"{copy: to-host, stream: own, memory: pageable}, ", "{launch: first, stream: own, cold: function}, ",
        "{launch: gated, stream: own, waits: go#_$i}, {set: go#_$i}, ",
        "{barrier: step#}, {launch: infer, stream: own}, "}},
      {"notify",
       {"", "", "{callback: [{lock: <mutex>}, {set: served}, {unlock: ^}], stream: own}, ",
        "{callback: [{lock: stats}, {unlock: stats}], stream: own}, "}},
      {"finish",
       {"{sync: own}", "{sync: own}", "{sync: own}", "{record: out#_$i, stream: own}, {sync: out#_$i}",
        "{callback: [{set: done#_$i}], stream: own}, {await: done#_$i}", "<rare finish>"}},
      {"rare finish",
       {"{sync: device}", "{lock: <mutex>}, {sync: own}, {unlock: ^}", "{call: query, stream: own}"}},
      {"hand over", {", {record: made#_$i, stream: own}, {set: full#_$i}, {await: empty#_$i}"}},
      {"bystander",
       {"", "", "",
        "  monitor: {repeat: $rounds, steps: [{lock: stats}, {call: mem-info}, {unlock: stats}]}\n",
        "  main: {steps: [<resident>, {sync: background}]}\n"}},
      {"resident", {"{launch: resident, stream: background, waits: stop, count: $workers}"}},
  };
  return rules;
}

/// Replaces each `^` by the mutex that was locked last before it.
std::string with_unlocks_named(std::string steps) {
  constexpr std::string_view lock = "{lock: ";
  for (auto mark = steps.find('^'); mark != std::string::npos; mark = steps.find('^', mark)) {
    const auto name = steps.rfind(lock, mark) + lock.size();
    steps.replace(mark, 1, steps.substr(name, steps.find('}', name) - name));
  }
  return steps;
}

std::string draw_pool(Index pool, bool is_last, const Draw& draw) {
  auto steps = with_unlocks_named(expand(
      service_grammar(),
      text("{}<work><notify><finish>{}", pool == 0 ? "<take>" : "<receive>", is_last ? "" : "<hand over>"),
      draw));
  const auto own = expand(service_grammar(), "<own>", draw);
  boost::replace_all(steps, ": own", ": " + own);
  auto thread = text("  pool#: {{count: $workers, steps: [{}{{repeat: $rounds, steps: [{}]}}{}]}}\n",
                     steps.find("frame#") != std::string::npos ? "{alloc: frame#}, " : "", steps,
                     is_last ? ", {set: stop}" : "");
  boost::replace_all(thread, "#", std::to_string(pool));
  boost::replace_all(thread, "@", std::to_string(pool - 1));
  return thread;
}

}  // namespace

std::string draw_service(const Draw& draw) {
  const Index pools = 1 + ((draw(6) + 1) / 3);
  std::string threads;
  std::vector<std::string> streams;
  for (Index pool = 0; pool < pools; ++pool) {
    threads += draw_pool(pool, pool + 1 == pools, draw);
    for (const auto& [name, kind] :
         {std::pair{"lane", "non-blocking"}, {"side", "non-blocking"}, {"blocking", "blocking"}}) {
      if (threads.find(text(": {}{}", name, pool)) != std::string::npos)
        streams.push_back(text("{}{}: {{kind: {}, count: $workers}}", name, pool, kind));
    }
  }
  threads += expand(service_grammar(), "<bystander>", draw);
  for (const auto* name : {"common", "background"}) {
    if (threads.find(name) != std::string::npos) streams.push_back(text("{}: non-blocking", name));
  }
  return text("{}streams: {{{}}}\nthreads:\n{}",
              expand(service_grammar(), "params: {workers: <workers>, rounds: <rounds>}\n", draw),
              join(streams, ", "), threads);
}

}  // namespace streamjam
