description: Copies of a thread each run a six-kernel chain in their own stream. The kernels pass data on, and the first waits for a start.
params: {n: 16}
threads:
  starter: {steps: [{set: go}]}
  worker:
    count: $n
    default_stream: per-thread
    steps:
      - alloc: data
      - {launch: first, waits: go, writes: data}
      - {launch: middle, times: 4}
      - {launch: last, reads: data}
      - sync: default
