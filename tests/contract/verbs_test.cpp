// What each verb and option means. Kernels check their own order and their buffers, so `completes` says
// more than that a scenario ended.

#include "tests/support/engines.hpp"

namespace streamjam::testing {
namespace {

std::vector<Case> meanings() {
  return {
      {"stream 0 is shared in the legacy build", R"(
threads:
  t: {count: 2, default_stream: legacy, steps: [{launch: meet, announces: here, waits: here, count: 2}]}
expect: {verdict: deadlock, cause: legacy-stream})"},
      {"stream 0 is private in the per-thread build", R"(
threads:
  t: {count: 2, default_stream: per-thread, steps: [{launch: meet, announces: here, waits: here, count: 2}]}
expect: {peak_concurrency: 2})"},
      {"every call follows the per-thread build", R"(
streams: {busy: blocking}
threads:
  t:
    default_stream: per-thread
    steps:
      - {launch: resident, stream: busy, waits: stop}
      - {copy: to-device, async: false}
      - {copy: to-host, sets: copied}
      - {call: memset}
      - {wait_value: copied}
      - {write_value: written}
      - {callback: [{set: called}]}
      - {graph: [{launch: k}], capture: thread-local}
      - {record: e}
      - {wait_event: e}
      - {sync: e}
      - {sync: default}
      - {set: stop})"},
      {"flags pair rounds up", R"(
streams: {a: non-blocking, b: non-blocking}
buffers: {data: device}
threads:
  writer: {repeat: 300, steps: [{launch: w, stream: a, writes: data, sets: full}, {await: empty}]}
  reader: {repeat: 300, steps: [{launch: r, stream: b, grid: 3, waits: full, reads: data, sets: empty}, {sync: b}]})"},
      {"a flag adds up all its writers", R"(
streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    repeat: 20
    steps:
      - {launch: wait, stream: a, waits: f, count: 5}
      - {launch: k, stream: b, announces: f, sets: f}
      - {copy: to-device, stream: b, sets: f}
      - {copy: to-host, async: false, sets: f}
      - {set: f}
      - {sync: a})"},
      {"stream values count", R"(
streams: {a: non-blocking, b: non-blocking}
buffers: {data: pinned}
threads:
  t:
    repeat: 50
    steps:
      - {wait_value: v, count: 3, stream: b}
      - {launch: r, stream: b, reads: data}
      - {launch: w, stream: a, takes: 100us, writes: data}
      - {write_value: v, count: 3, stream: a}
      - {sync: b})"},
      {"events order streams", R"(
streams: {a: non-blocking, b: non-blocking}
buffers: {data: registered}
events: [never]
threads:
  t:
    repeat: 50
    steps:
      - {launch: w, stream: a, takes: 200us, writes: data}
      - {record: written, stream: a}
      - {wait_event: written, stream: b}
      - {wait_event: never, stream: b}
      - {launch: r, stream: b, reads: data}
      - {record: read, stream: b}
      - {sync: read})"},
      {"an event is on the cycle", R"(
streams: {a: non-blocking, b: non-blocking}
threads:
  t:
    steps: [{launch: k, stream: a, waits: f}, {record: e, stream: a}, {wait_event: e, stream: b},
            {launch: j, stream: b, sets: f}]
expect: {verdict: deadlock, cause: circular-wait})"},
      {"a read after the next write is wrong", R"(
buffers: {data: device}
threads: {t: {steps: [{launch: w, times: 2, writes: data}, {launch: r, reads: data}]}}
expect: {verdict: error, cause: unordered-access})"},
      {"copies of a thread form a ring", R"(
params: {ring: 6}
streams: {lane: {kind: non-blocking, count: $ring}}
threads:
  t:
    count: $ring
    repeat: 10
    steps: [{launch: pass, stream: lane, announces: token$next, waits: token$i}, {sync: lane}, {barrier: lap}])"},
      {"a graph keeps its counts", R"(
streams: {a: non-blocking}
buffers: {data: device}
threads:
  device:
    steps:
      - stream: a
        times: 30
        graph:
          - {wait_value: go}
          - {repeat: 2, steps: [{launch: plain, times: 70}, {launch: step, grid: 2, reads: data, writes: data}]}
          - {call: memset}
          - {copy: to-host, sets: copied}
          - {callback: [{set: called}]}
          - {write_value: done, count: 2}
  host: {repeat: 30, steps: [{set: go}, {await: copied}, {await: called}, {await: done, count: 2}]})"},
      {"a hang inside a graph has its round", R"(
threads:
  t: {repeat: 5, steps: [{graph: [{launch: a, times: 9}, {launch: b, waits: go}, {launch: c}]}]}
  u: {repeat: 3, steps: [{set: go}]}
expect: {verdict: deadlock, cause: missing-signal})"},
      {"a live graph is captured each round", R"(
threads:
  t:
    repeat: 5
    steps: [{graph: [{set: go}, {set: go}, {launch: k, waits: go, sets: done}], capture: global, times: 2}]
  u: {steps: [{await: done, count: 10}]})"},
      {"a global capture forbids others' allocations", R"(
streams: {a: non-blocking}
threads:
  t: {steps: [{graph: [{launch: k}, {set: open}, {await: done}], stream: a, capture: global}]}
  u: {steps: [{await: open}, {alloc: block}, {set: done}]}
expect: {error: cudaErrorStreamCaptureUnsupported, cause: capture-conflict})"},
      {"a blocking capture forbids the legacy stream", R"(
streams: {a: blocking}
threads:
  t: {steps: [{graph: [{launch: k}, {set: open}, {await: done}], stream: a, capture: thread-local}]}
  u: {steps: [{await: open}, {alloc: block}, {launch: j}, {set: done}]}
expect: {error: cudaErrorStreamCaptureImplicit, cause: capture-conflict})"},
      {"each copy has its own buffers and streams", R"(
threads:
  t:
    count: 3
    repeat: 20
    steps:
      - {create_stream: s, kind: non-blocking}
      - {alloc: a, bytes: 1MiB}
      - {alloc: b, memory: stream-ordered, stream: s}
      - {alloc: c, memory: pinned}
      - {alloc: d, memory: registered}
      - {launch: k, stream: s, takes: 50us, writes: [a, b, c, d]}
      - {free: b, stream: s}
      - {destroy_stream: s}
      - {free: a}
      - {free: c}
      - {free: d})"},
      {"a stream that is created again keeps its order", R"(
threads: {t: {repeat: 20, steps: [{create_stream: s, kind: non-blocking}, {launch: k, stream: s, takes: 1ms}]}}
expect: {peak_concurrency: 1})"},
      {"a second free is an error", R"(
buffers: {b: device}
threads: {t: {steps: [{free: b}, {free: b}]}}
expect: {error: missing-buffer})"},
      {"a destroyed stream is an error", R"(
streams: {s: blocking}
threads: {t: {steps: [{destroy_stream: s}, {launch: k, stream: s}]}}
expect: {error: missing-stream})"},
      {"green contexts have SMs of their own", R"(
streams: {small: {sms: 8}, large: {sms: 20, priority: -1}}
threads:
  t:
    steps:
      - {launch: fill, stream: small, grid: 256, announces: here, waits: here, count: 2}
      - {graph: [{launch: fill, grid: 768, announces: here, waits: here, count: 2}], stream: large}
expect: {sms_used: 32, peak_concurrency: 2})"},
      {"a run waits for a graph in a green context", R"(
streams: {kept: {sms: 8}, destroyed: {sms: 8}}
threads:
  t:
    steps:
      - {graph: [{launch: slow, takes: 100ms}], stream: kept}
      - {graph: [{launch: slower, takes: 200ms}], stream: destroyed}
      - {destroy_stream: destroyed})"},
      {"a green context can be full", R"(
streams: {small: {sms: 8}}
threads: {t: {steps: [{launch: k, stream: small, grid: 257, announces: here, waits: here}]}}
expect: {verdict: deadlock, cause: occupancy})"},
      {"a grid runs in waves", R"(
threads: {t: {steps: [{launch: k, grid: 1000, block: 1024, shared: 200KiB, takes: 10ms, cold: function}]}}
expect: {sms_used: $sms, elapsed_seconds: {min: 0.05}})"},
      {"a callback meets a thread", R"(
streams: {a: non-blocking}
threads:
  t: {repeat: 20, steps: [{callback: [{lock: m}, {spin: 10us}, {unlock: m}, {barrier: b}], stream: a}]}
  u: {repeat: 20, steps: [{lock: m}, {unlock: m}, {barrier: b}]})"},
      {"256 threads", R"(
threads:
  t: {count: 256, default_stream: per-thread, repeat: 5, steps: [{barrier: b}, {launch: k, times: 6}, {sync: default}]})"},
      {"more launches than the journal holds", R"(
streams: {a: non-blocking}
threads:
  t: {steps: [{launch: k, stream: a, times: 20000}, {launch: last, stream: a, waits: never}, {sync: a}, {set: never}]}
expect: {verdict: deadlock, cause: circular-wait})"},
  };
}

using Verbs = ::testing::TestWithParam<EngineCase>;

TEST_P(Verbs, MeanWhatTheManualSays) {
  const auto& [engine, meaning] = GetParam();
  expect_as_written(engine, scenario_of(meaning.yaml));
}

STREAMJAM_ON_BOTH_ENGINES(Verbs, meanings());

}  // namespace
}  // namespace streamjam::testing
