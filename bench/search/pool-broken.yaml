description: pool.yaml, but each thread waits for one result too many.
params: {n: 4}
streams: {lane: {kind: non-blocking, count: 2}}
threads:
  worker:
    count: $n
    steps:
      - {repeat: 4, steps: [{launch: work, stream: lane, sets: done$i}, {await: done$i}]}
      - {await: done$i, count: 5}
expect: deadlock
