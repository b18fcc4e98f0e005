"""Programs that know nothing of gpushim. Each prints a digest of its results.

Usage: workloads.py NAME
"""

import hashlib
import sys
from collections.abc import Callable
from typing import Any

LAUNCHES = 1000
REPLAYS = 7
WORKERS = 2


def digest(*arrays: Any) -> None:
    print(hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest())


def pytorch() -> None:
    """Trains with cuDNN and cuBLAS on batches from workers, then replays a graph."""
    import torch
    from torch import nn
    from torch.utils.data import DataLoader, TensorDataset

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    model = nn.Sequential(
        nn.Conv2d(3, 32, 3), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 30 * 30, 10)
    ).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    samples = TensorDataset(torch.randn(512, 3, 32, 32), torch.randint(10, (512,)))
    for images, labels in DataLoader(samples, 64, num_workers=WORKERS, pin_memory=True):
        optimizer.zero_grad()
        scores = model(images.cuda(non_blocking=True))
        nn.functional.cross_entropy(scores, labels.cuda()).backward()
        optimizer.step()

    x = torch.linspace(0, 1, 4096, device="cuda")
    for _ in range(LAUNCHES):
        x.cos_()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        x.sin_()
    for _ in range(REPLAYS):
        graph.replay()
    digest(x.cpu().numpy(), *(p.detach().cpu().numpy() for p in model.parameters()))


def launch_in_worker(_: Any) -> float:
    import torch

    x = torch.ones(16, device="cuda")
    for _ in range(LAUNCHES // WORKERS):
        x.cos_()
    return float(x[0])


def pytorch_workers() -> None:
    """Launches kernels inside forked data-loader workers."""
    from torch.utils.data import DataLoader

    items: Any = range(WORKERS)
    print(list(DataLoader(items, num_workers=WORKERS, collate_fn=launch_in_worker)))


def pytorch_memory() -> None:
    """Allocates 3 GiB, which is meant to fail under a limit, and then 1 GiB twice."""
    import torch

    print(torch.cuda.get_device_properties(0).total_memory, torch.cuda.mem_get_info()[1])
    try:
        torch.empty(3 << 30, dtype=torch.uint8, device="cuda")
    except torch.OutOfMemoryError:
        print("out of memory")
    for _ in range(2):
        print(int(torch.ones(1 << 30, dtype=torch.uint8, device="cuda")[-1]))
        torch.cuda.empty_cache()


def jax() -> None:
    import jax
    import numpy

    step = jax.jit(jax.numpy.cos)
    x = jax.device_put(numpy.linspace(0, 1, 4096, dtype="float32"))
    assert x.device.platform == "gpu"
    for _ in range(LAUNCHES):
        x = step(x)
    square = x.reshape(64, 64)
    digest(numpy.asarray(x), numpy.asarray(square @ square))


def cupy() -> None:
    import cupy

    x = cupy.linspace(0, 1, 4096, dtype="float32")
    for _ in range(LAUNCHES):
        x = cupy.cos(x)
    square = x.reshape(64, 64)
    digest(x.get(), (square @ square).get())


def triton() -> None:
    import torch
    from triton_kernel import add_one

    x = torch.linspace(0, 1, 4096, device="cuda")
    for _ in range(LAUNCHES):
        add_one[(32,)](x, 128)
    digest(x.cpu().numpy())


WORKLOADS: list[Callable[[], None]] = [pytorch, pytorch_workers, pytorch_memory, jax, cupy, triton]

if __name__ == "__main__":
    {workload.__name__: workload for workload in WORKLOADS}[sys.argv[1]]()
