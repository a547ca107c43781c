description: frames.yaml, but the barrier comes before the producers launch.
params: {n: 4}
env: {CUDA_DEVICE_MAX_CONNECTIONS: 32}
threads:
  producer:
    count: $n
    repeat: 4
    default_stream: per-thread
    steps:
      - barrier: launched
      - {launch: produce, sets: ready}
      - sync: default
  consumer:
    repeat: 4
    steps:
      - barrier: launched
      - {launch: consume, waits: ready, count: $n}
      - sync: default
expect: deadlock
