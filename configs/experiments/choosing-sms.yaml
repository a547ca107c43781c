description: A stream cannot choose its SMs, but a green context can have a share of them to itself.
params: {small: 8, large: 24}
streams: {small: {sms: $small}, large: {sms: $large}}
threads:
  main:
    steps:
      - {launch: left, stream: small, grid: 4096, takes: 100us}
      - {launch: right, stream: large, grid: 4096, takes: 100us}
      - sync: device
