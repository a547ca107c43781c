description: In each frame, producers launch in blocking streams. After a barrier, a kernel in the legacy stream waits for them all.
params: {n: 4}
env: {CUDA_DEVICE_MAX_CONNECTIONS: 32}
threads:
  producer:
    count: $n
    repeat: 4
    default_stream: per-thread
    steps:
      - {launch: produce, sets: ready}
      - barrier: launched
      - sync: default
  consumer:
    repeat: 4
    steps:
      - barrier: launched
      - {launch: consume, waits: ready, count: $n}
      - sync: default
