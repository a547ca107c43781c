description: Each reader fills a buffer for its own analyser, and waits for the analyser before it fills it again.
params: {n: 16, rounds: 300}
streams:
  fill: {kind: non-blocking, count: $n}
  scan: {kind: non-blocking, count: $n}
threads:
  reader:
    count: $n
    steps:
      - alloc: frame$i
      - repeat: $rounds
        steps:
          - {launch: unpack, stream: fill, writes: frame$i}
          - {record: filled$i, stream: fill}
          - set: offered$i
          - await: scanned$i
      - free: frame$i
  analyser:
    count: $n
    repeat: $rounds
    steps:
      - await: offered$i
      - {wait_event: filled$i, stream: scan}
      - {launch: analyse, stream: scan, reads: frame$i}
      - {callback: [{lock: totals}, {unlock: totals}, {set: scanned$i}], stream: scan}
