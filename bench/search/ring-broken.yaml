description: ring.yaml, but each thread receives before it sends.
params: {n: 4}
threads:
  rank:
    count: $n
    repeat: 4
    default_stream: per-thread
    steps:
      - {launch: receive, waits: arrived$i}
      - {launch: send, sets: arrived$next}
      - sync: default
expect: deadlock
