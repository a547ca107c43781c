description: Five large kernels, in one stream or in five. One stream already uses every SM, so five are no faster.
params: {streams: 1, grid: 2640}
streams: {lane: {kind: non-blocking, count: $streams}}
threads:
  worker:
    count: 5
    steps:
      - {launch: large, stream: lane, grid: $grid, block: 1024, takes: 200us}
      - sync: lane
