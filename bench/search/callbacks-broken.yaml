description: callbacks.yaml, but a worker keeps the mutex until its stream has finished.
params: {n: 4}
streams: {lane: {kind: non-blocking, count: $n}}
threads:
  worker:
    count: $n
    repeat: 4
    steps:
      - lock: requests
      - {launch: serve, stream: lane}
      - {callback: [{lock: requests}, {unlock: requests}], stream: lane}
      - sync: lane
      - unlock: requests
expect: {verdict: deadlock, cause: host-callback}
