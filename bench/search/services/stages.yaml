description: Three pools hand work on by an event and a flag, with back-pressure. The last reports in a callback.
params: {n: 16, rounds: 300}
streams:
  first: {kind: non-blocking, count: $n}
  second: {kind: non-blocking, count: $n}
  third: {kind: non-blocking, count: $n}
threads:
  decoder:
    count: $n
    repeat: $rounds
    steps:
      - {launch: decode, stream: first}
      - {record: decoded$i, stream: first}
      - lock: queue
      - set: has_frame$i
      - unlock: queue
      - await: took_frame$i
  detector:
    count: $n
    repeat: $rounds
    steps:
      - await: has_frame$i
      - {wait_event: decoded$i, stream: second}
      - set: took_frame$i
      - {launch: detect, stream: second}
      - {record: detected$i, stream: second}
      - set: has_boxes$i
      - await: took_boxes$i
  encoder:
    count: $n
    repeat: $rounds
    steps:
      - await: has_boxes$i
      - {wait_event: detected$i, stream: third}
      - set: took_boxes$i
      - {launch: encode, stream: third}
      - {callback: [{lock: totals}, {unlock: totals}], stream: third}
      - sync: third
