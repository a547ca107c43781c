description: Creates thousands of streams, and runs a kernel in each.
params: {streams: 4000}
threads:
  main:
    steps:
      - {create_stream: lane, kind: non-blocking, count: $streams}
      - each: lane
        steps:
          - {launch: hello, stream: lane}
      - sync: device
