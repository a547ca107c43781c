description: Threads share a pool of two streams. Each launches a kernel and waits for its result, round after round.
params: {n: 4}
streams: {lane: {kind: non-blocking, count: 2}}
threads:
  worker:
    count: $n
    repeat: 4
    steps:
      - {launch: work, stream: lane, sets: done$i}
      - await: done$i
