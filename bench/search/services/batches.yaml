description: One thread gathers a request from each client, launches the batch under a mutex, and answers in a callback.
params: {n: 16, rounds: 300}
streams: {batch: non-blocking, upload: {kind: non-blocking, count: $n}}
threads:
  client:
    count: $n
    repeat: $rounds
    steps:
      - {copy: to-device, stream: upload, bytes: 1MiB}
      - sync: upload
      - lock: queue
      - set: waiting
      - unlock: queue
      - await: answered
  batcher:
    repeat: $rounds
    steps:
      - {await: waiting, count: $n}
      - lock: queue
      - {graph: [{launch: layer, times: 4, grid: 500, block: 256}], stream: batch}
      - unlock: queue
      - {callback: [{lock: queue}, {set: answered}, {unlock: queue}], stream: batch}
