description: The consumer's kernel is launched first, and waits for the producer's.
params: {build: legacy}
streams: {side: blocking}
buffers: {frame: device, ready: device}
threads:
  consumer:
    repeat: 100
    steps:
      - invoke: consume_frame
        stream: side
        like: [{launch: consume, waits: published}]
      - barrier: launched
      - sync: side
  producer:
    default_stream: $build
    repeat: 100
    steps:
      - barrier: launched
      - invoke: produce_frame
        like:
          - {launch: render, times: 5, block: 256}
          - {launch: publish, sets: published}
      - sync: default
expect: {verdict: deadlock, cause: legacy-stream}
