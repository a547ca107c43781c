description: lock.yaml, but a thread keeps the mutex after its last round.
params: {n: 4}
threads:
  worker:
    count: $n
    default_stream: per-thread
    steps:
      - {repeat: 3, steps: [{lock: turn}, {launch: work}, {sync: default}, {unlock: turn}]}
      - lock: turn
      - {launch: work}
      - sync: default
expect: deadlock
