description: Four streams get a kernel each in turn. They overlap only if a kernel outlasts the gap to the next, and leaves it room.
params: {takes: 5us, gap: 12us, grid: 320}
streams: {lane: {kind: non-blocking, count: 4}}
threads:
  main:
    repeat: 50
    steps:
      - each: lane
        steps:
          - {launch: add, stream: lane, grid: $grid, takes: $takes}
          - spin: $gap
      - sync: device
