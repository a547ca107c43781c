description: Many streams each run one small kernel, and all read one buffer. Only so many can be resident.
params: {streams: 200}
streams: {lane: {kind: non-blocking, count: $streams}}
buffers: {table: device}
threads:
  main:
    steps:
      - {launch: fill, writes: table}
      - sync: default
      - each: lane
        steps:
          - {launch: look-up, stream: lane, reads: table, takes: 20ms}
      - sync: device
