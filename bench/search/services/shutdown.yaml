description: A pool's memory is freed under the mutex that the callbacks take, but only after every worker has ended.
params: {n: 16, rounds: 300}
streams: {lane: {kind: non-blocking, count: $n}}
buffers: {staging: pinned}
threads:
  worker:
    count: $n
    steps:
      - repeat: $rounds
        steps:
          - lock: pool
          - unlock: pool
          - {launch: serve, stream: lane}
          - {callback: [{lock: pool}, {unlock: pool}], stream: lane}
          - sync: lane
      - set: ended
  owner:
    steps: [{await: ended, count: $n}, {lock: pool}, {free: staging}, {unlock: pool}]
