description: Work that grows with each of its parameters, to see how time and memory follow.
params: {threads: 1, streams: 1, rounds: 100}
streams: {lane: {kind: blocking, count: $streams}}
threads:
  worker:
    count: $threads
    default_stream: per-thread
    repeat: $rounds
    steps:
      - each: lane
        steps: [{launch: stage, stream: lane}]
      - {launch: own, times: 5}
      - sync: default
