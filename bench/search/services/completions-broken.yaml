description: A maintenance thread syncs the device while it holds the mutex that the workers' callbacks take.
params: {n: 16, rounds: 300}
streams: {lane: {kind: non-blocking, count: $n}}
threads:
  worker:
    count: $n
    repeat: $rounds
    steps:
      - {launch: serve, stream: lane, times: 2}
      - {callback: [{lock: requests}, {set: served}, {unlock: requests}], stream: lane}
      - sync: lane
  maintenance:
    steps: [{lock: requests}, {sync: device}, {unlock: requests}]
expect: {verdict: deadlock, cause: host-callback}
