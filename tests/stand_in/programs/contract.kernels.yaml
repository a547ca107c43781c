version: 1
kernels:
  consume: {waits: {at: arg0, reaches: arg1}}
  publish: {sets: {at: arg0, to: arg1}}
  take: {takes: {count: arg0, each: 1ns}}
  insist: {when: {arg0: false}, faults: assert}
