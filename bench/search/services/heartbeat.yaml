description: A kernel stays on the GPU until every worker has finished. Workers sync while they hold a mutex.
params: {n: 16, rounds: 300}
streams: {lane: {kind: non-blocking, count: $n}, background: non-blocking}
threads:
  owner:
    steps:
      - {launch: heartbeat, stream: background, waits: finished, count: $n}
      - sync: background
  worker:
    count: $n
    steps:
      - repeat: $rounds
        steps:
          - {launch: serve, stream: lane, grid: 200, block: 1024}
          - lock: results
          - sync: lane
          - unlock: results
      - set: finished
