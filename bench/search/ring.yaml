description: A ring of threads. In each round, each hands a result to the next on the GPU, and waits there for its own.
params: {n: 4}
threads:
  rank:
    count: $n
    repeat: 4
    default_stream: per-thread
    steps:
      - {launch: send, sets: arrived$next}
      - {launch: receive, waits: arrived$i}
      - sync: default
