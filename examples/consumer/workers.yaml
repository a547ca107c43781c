description: Two workers, each with a stream of its own, never get in each other's way.
streams: {lane: {kind: non-blocking, count: 2}}
threads:
  worker:
    count: 2
    repeat: 10
    steps:
      - {launch: stage, stream: lane, times: 3, takes: 1ms}
      - sync: lane
