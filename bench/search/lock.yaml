description: Threads take turns under one mutex, each to launch a kernel in its own stream and sync it.
params: {n: 4}
threads:
  worker:
    count: $n
    repeat: 4
    default_stream: per-thread
    steps:
      - lock: turn
      - {launch: work}
      - sync: default
      - unlock: turn
