"""Usage: late.py CASE [fixed]. Threaded PyTorch servers that call .item() in their loops.

In `default-stream` all threads use the default stream, and the twin gives each its own. In `item` each has
its own, and the twin reads the results once at the end. The time of the work goes to standard error.
"""

import sys
import threading
import time

import torch

case, fixed = sys.argv[1], len(sys.argv) > 2
THREADS, REQUESTS = {"default-stream": (4, 100), "item": (2, 150)}[case]
KERNEL_CYCLES = 1_000_000


def serve(stream, requests):
    with torch.cuda.stream(stream):
        results = []
        for _ in range(requests):
            if case == "item":
                time.sleep(0.0005)  # Stands for reading the next request.
            torch.cuda._sleep(KERNEL_CYCLES)  # model
            score = (batch * 2).sum()
            results.append(score if fixed and case == "item" else score.item())  # item
        totals.append(sum(float(result) for result in results))


batch = torch.ones(256, 256, device="cuda")
totals = []
torch.cuda.synchronize()
shares_a_stream = case == "default-stream" and not fixed
streams = [torch.cuda.default_stream() if shares_a_stream else torch.cuda.Stream() for _ in range(THREADS)]
for own in streams:
    serve(own, 2)
time.sleep(0.01)

began = time.perf_counter()
threads = [threading.Thread(target=serve, args=(own, REQUESTS)) for own in streams]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(f"{(time.perf_counter() - began) * 1e3:.2f} ms", file=sys.stderr)
print(sum(totals))
