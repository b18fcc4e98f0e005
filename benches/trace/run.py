"""Measures what tracing costs on an NVIDIA GPU: a call, beside CUPTI, and a PyTorch loop.

Usage: run.py GPUSHIM [calls | pytorch]. It needs g++, and PyTorch with the CUPTI that comes with it.

Processes differ from each other by nearly what tracing costs, and a machine drifts. So several of
each kind are started, and all take their rounds in turn. A figure is the mean of the processes'
medians, and its error is the standard error of that mean.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import distributions
from math import sqrt
from pathlib import Path
from statistics import mean, median, variance

HERE = Path(__file__).resolve().parent
CALLS = ["cuCtxGetCurrent", "cuDeviceGetAttribute", "cuEventRecord", "cuMemcpyHtoDAsync"]

# One figure's median in each process of a kind.
Sample = tuple[float, ...]


def find_cupti() -> str:
    packages = (package for package in distributions() if "cupti" in package.name)
    files = (file for package in packages for file in package.files or [])
    return next(str(file.locate()) for file in files if file.name.startswith("libcupti.so"))


def take_round(process: "subprocess.Popen[str]") -> list[float]:
    assert process.stdin and process.stdout
    print(file=process.stdin, flush=True)
    figures = [float(figure) for figure in process.stdout.readline().split()]
    if not figures:
        sys.exit(f"{process.args!r} failed")
    return figures


def measure(commands: list[list[str]], copies: int, rounds: int) -> list[list[Sample]]:
    """For each command, a sample of each figure that it prints."""
    with ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            for command in commands * copies
        ]
        for process in processes:
            take_round(process)
        taken = [[take_round(process) for process in processes] for _ in range(rounds)]
        for process in processes:
            assert process.stdin
            process.stdin.close()
    medians = [list(map(median, zip(*own, strict=True))) for own in zip(*taken, strict=True)]
    kinds = (medians[kind :: len(commands)] for kind in range(len(commands)))
    return [list(zip(*kind, strict=True)) for kind in kinds]


def added(sample: Sample, bare: Sample) -> tuple[float, float]:
    """The difference of the means, and its standard error."""
    return mean(sample) - mean(bare), sqrt((variance(sample) + variance(bare)) / len(bare))


def calls(tracer: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        plain, clock = f"{folder}/calls", f"{folder}/clock"
        for flags in ["-o", plain], ["-o", clock, "-DCLOCK"]:
            subprocess.run(["g++", "-O2", HERE / "calls.cpp", *flags, "-ldl"], check=True)
        figures = measure([[plain], [clock], [*tracer, plain], [plain, find_cupti()]], 3, 7)
    print(f"{'ns a call':22}{'bare':>8}{'clock alone':>16}{'gpushim':>16}{'CUPTI':>16}{'ratio':>8}")
    for call, bare, *others in zip(CALLS, *figures, strict=True):
        _, (ours, _), (theirs, _) = costs = [added(sample, bare) for sample in others]
        cells = "".join(f"{cost:+9.1f} ± {error:4.1f}" for cost, error in costs)
        print(f"{call:22}{mean(bare):8.1f}{cells}{ours / theirs:8.2f}", flush=True)


def pytorch(tracer: list[str]) -> None:
    loop = [sys.executable, str(HERE / "launch_loop.py")]
    [bare], [traced] = measure([loop, tracer + loop], 12, 9)
    cost, error = (figure / mean(bare) for figure in added(traced, bare))
    times = f"{mean(bare):.0f} ns a launch bare, {mean(traced):.0f} traced"
    print(f"PyTorch: {times}, {cost:+.1%} ± {error:.1%}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[2:] or ["calls", "pytorch"]:
        {"calls": calls, "pytorch": pytorch}[part]([sys.argv[1], "trace", "--quiet", "--"])
