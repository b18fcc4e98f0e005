"""Times a launch-bound loop, a round for each line on standard input, in nanoseconds a launch."""

import sys
import time

import torch

LAUNCHES = 5000

x = torch.zeros(256, device="cuda")
for _ in sys.stdin:
    start = time.perf_counter_ns()
    for _launch in range(LAUNCHES):
        x.add_(1)
    torch.cuda.synchronize()
    print((time.perf_counter_ns() - start) / LAUNCHES, flush=True)
