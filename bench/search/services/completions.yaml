description: Workers take requests under a mutex and launch while they hold it. A callback takes it to report each result.
params: {n: 16, rounds: 300}
streams: {lane: {kind: non-blocking, count: $n}}
threads:
  worker:
    count: $n
    repeat: $rounds
    steps:
      - lock: requests
      - {launch: prepare, stream: lane}
      - unlock: requests
      - {launch: serve, stream: lane, times: 2}
      - {callback: [{lock: requests}, {set: served}, {unlock: requests}], stream: lane}
      - sync: lane
