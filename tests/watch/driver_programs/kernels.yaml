version: 1
gpus: 2
kernels:
  consume: {waits: {at: arg0}}
  stray: {faults: illegal-address}
