"""Measures what tracing costs on an NVIDIA GPU: a call, beside CUPTI, and a PyTorch loop.

Usage: run.py GPUSHIM [calls | pytorch]. It needs g++, and PyTorch with the CUPTI that comes with it.

Processes differ from each other by more than tracing costs, and a machine drifts. So several of
each kind are started, and all take their rounds in turn.
"""

import subprocess
import sys
import tempfile
from contextlib import ExitStack
from importlib.metadata import distributions
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
CALLS = ["cuCtxGetCurrent", "cuDeviceGetAttribute", "cuEventRecord", "cuMemcpyHtoDAsync"]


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


def measure(commands: list[list[str]], copies: int, rounds: int) -> list[list[float]]:
    """For each command, the median of each figure that it prints."""
    results: list[list[list[float]]] = [[] for _ in commands]
    with ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            )
            for command in commands * copies
        ]
        for process in processes:
            take_round(process)
        for _ in range(rounds):
            for index, process in enumerate(processes):
                results[index % len(commands)].append(take_round(process))
    return [[median(column) for column in zip(*rows, strict=True)] for rows in results]


def calls(tracer: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/calls"
        subprocess.run(["g++", "-O2", HERE / "calls.cpp", "-o", program, "-ldl"], check=True)
        figures = measure([[program], [*tracer, program], [program, find_cupti()]], 3, 7)
    print(f"{'ns a call':22}{'bare':>8}{'gpushim':>10}{'CUPTI':>10}{'ratio':>8}")
    for call, bare, traced, cupti in zip(CALLS, *figures, strict=True):
        ours, theirs = traced - bare, cupti - bare
        print(f"{call:22}{bare:8.1f}{ours:+10.1f}{theirs:+10.1f}{ours / theirs:8.2f}", flush=True)


def pytorch(tracer: list[str]) -> None:
    loop = [sys.executable, str(HERE / "launch_loop.py")]
    [bare], [traced] = measure([loop, tracer + loop], 6, 15)
    print(f"PyTorch: {bare:.0f} ns a launch bare, {traced:.0f} traced, {traced / bare - 1:+.1%}")


if __name__ == "__main__":
    for part in sys.argv[2:] or ["calls", "pytorch"]:
        {"calls": calls, "pytorch": pytorch}[part]([sys.argv[1], "trace", "--quiet", "--"])
