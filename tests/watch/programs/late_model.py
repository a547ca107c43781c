"""Usage: late_model.py [fixed]. Three threads serve a small PyTorch model, and call .item() for each request.

They all use the default stream, and the twin gives each its own. The time of the work goes to standard error.
"""

import sys
import threading
import time

import torch

fixed = len(sys.argv) > 1
layers = [layer for _ in range(4) for layer in (torch.nn.Linear(4096, 4096), torch.nn.ReLU())]
model = torch.nn.Sequential(*layers).cuda().eval()
batch = torch.ones(64, 4096, device="cuda")
torch.cuda.synchronize()


def serve(stream, requests):
    with torch.inference_mode(), torch.cuda.stream(stream):
        for _ in range(requests):
            score = model(batch).sum()
            score.item()
        stream.synchronize()


streams = [torch.cuda.Stream() if fixed else torch.cuda.default_stream() for _ in range(3)]
for own in streams:
    serve(own, 2)
time.sleep(0.02)

began = time.perf_counter()
threads = [threading.Thread(target=serve, args=(own, 300)) for own in streams]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(f"{(time.perf_counter() - began) * 1e3:.2f} ms", file=sys.stderr)
