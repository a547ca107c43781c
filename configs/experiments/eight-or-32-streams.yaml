description: Each of 32 streams has a copy in, two kernels and a copy out. Only as many overlap as there are connections.
params: {streams: 32, connections: 8, takes: 10ms}
env: {CUDA_DEVICE_MAX_CONNECTIONS: $connections}
streams: {lane: {kind: non-blocking, count: $streams}}
threads:
  main:
    steps:
      - each: lane
        steps:
          - {copy: to-device, stream: lane, bytes: 64KiB}
          - {launch: compute, stream: lane, takes: $takes}
          - {launch: reduce, stream: lane}
          - {copy: to-host, stream: lane, bytes: 64KiB}
      - sync: device
