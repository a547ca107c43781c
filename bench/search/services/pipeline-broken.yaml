description: pipeline.yaml, but the last stream does not wait for the kernel that fills its buffer.
params: {n: 16, rounds: 300}
streams:
  up: {kind: non-blocking, count: $n}
  run: {kind: non-blocking, count: $n}
  down: {kind: non-blocking, count: $n}
threads:
  worker:
    count: $n
    steps:
      - alloc: input
      - alloc: output
      - repeat: $rounds
        steps:
          - {launch: decode, stream: up, writes: input}
          - {record: decoded$i, stream: up}
          - {wait_event: decoded$i, stream: run}
          - {launch: infer, stream: run, reads: input, writes: output}
          - {record: inferred$i, stream: run}
          - {launch: encode, stream: down, reads: output}
          - sync: down
expect: {verdict: error, cause: unordered-access}
