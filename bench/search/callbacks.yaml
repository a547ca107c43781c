description: Workers take requests under a mutex, and a completion callback takes that mutex too.
params: {n: 4}
streams: {lane: {kind: non-blocking, count: $n}}
threads:
  worker:
    count: $n
    repeat: 4
    steps:
      - lock: requests
      - unlock: requests
      - {launch: serve, stream: lane}
      - {callback: [{lock: requests}, {unlock: requests}], stream: lane}
      - sync: lane
