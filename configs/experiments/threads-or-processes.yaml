description: A chain of small kernels, to give `bench --mapping non-blocking,process`. Threads overlap, and processes take turns.
params: {takes: 100us}
threads:
  worker:
    steps:
      - {launch: step, times: 10, takes: $takes}
      - sync: default
