"""Traces real frameworks on an NVIDIA GPU, and compares them with their untraced selves.

Usage: check.py GPUSHIM FOLDER. The summaries, timelines and modules are left in FOLDER.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from workloads import LAUNCHES, REPLAYS, WORKERS

HERE = Path(__file__).resolve().parent
GPUSHIM, FOLDER = sys.argv[1], Path(sys.argv[2])


@dataclass
class Traced:
    output: str
    summary: dict[str, Any]

    def kernels(self, pattern: str, field: str = "launches") -> int:
        rows = self.summary["kernels"]
        return sum(row[field] for row in rows if re.search(pattern, row["name"]))


def run(command: list[str], report: str, **variables: str) -> str:
    environment = os.environ | {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"} | variables
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    (FOLDER / f"{report}.txt").write_text(done.stderr)
    assert done.returncode == 0, f"{report} exited with {done.returncode}:\n{done.stderr[:2000]}"
    return done.stdout


def trace(command: list[str], report: str, *options: str, **variables: str) -> Traced:
    summary = FOLDER / f"{report}.json"
    tracer = [GPUSHIM, "trace", "--summary", str(summary), *options, "--"]
    return Traced(run(tracer + command, report, **variables), json.loads(summary.read_text()))


def workload(name: str) -> list[str]:
    return [sys.executable, str(HERE / "workloads.py"), name]


def equal(what: str, found: object, expected: object) -> None:
    assert found == expected, f"{what}: {found!r}, not {expected!r}"


def compare(name: str, command: list[str], launches: dict[str, int]) -> Traced:
    """Runs a command untraced, traced, and with every report on, which it returns."""
    timeline, modules = FOLDER / f"{name}-timeline.json", FOLDER / f"{name}-modules"
    everything = ["--device-times", "-o", str(timeline), "--save-modules", str(modules)]
    with ThreadPoolExecutor() as pool:
        untraced = pool.submit(run, command, f"{name}-untraced")
        plain = pool.submit(trace, command, name)
        timed = pool.submit(trace, command, f"{name}-timed", *everything)
    for traced in plain.result(), timed.result():
        equal("the output", traced.output, untraced.result())
        equal("launches with no name", traced.kernels(r"^\(unknown\)$"), 0)
        for pattern, count in launches.items():
            equal(f"launches of {pattern}", traced.kernels(pattern), count)
    for pattern, count in launches.items():
        equal(
            f"timed launches of {pattern}", timed.result().kernels(pattern, "timed_launches"), count
        )
    assert json.loads(timeline.read_text())["traceEvents"], "the timeline is empty"
    assert any(modules.iterdir()), "no module was saved"
    return timed.result()


def framework(name: str, kernel: str) -> None:
    compare(name, workload(name), {kernel: LAUNCHES})


def pytorch() -> None:
    timed = compare(
        "pytorch", workload("pytorch"), {"cos_kernel": LAUNCHES, "cuGraphLaunch": REPLAYS}
    )
    equal("captured launches", timed.kernels("sin_kernel"), 1)
    equal("timed captured launches", timed.kernels("sin_kernel", "timed_launches"), 0)
    assert timed.kernels("cudnn|fprop|wgrad|convolve") > 0, "no kernel of cuDNN"
    assert timed.kernels("gemm|cublas|nvjet") > 0, "no kernel of cuBLAS"


def pytorch_workers() -> None:
    traced = trace(workload("pytorch_workers"), "pytorch_workers")
    equal("launches", traced.kernels("cos_kernel"), LAUNCHES)
    equal("workers", sum(row["peak_bytes"] > 0 for row in traced.summary["processes"]), WORKERS)


def memory_limit(allocator: str) -> None:
    report = "limit-" + re.sub(r"\W", "-", allocator)
    command = workload("pytorch_memory")
    traced = trace(command, report, "--memory-limit", "2GiB", PYTORCH_CUDA_ALLOC_CONF=allocator)
    equal("the output", traced.output, f"{2 << 30} {2 << 30}\nout of memory\n1\n1\n")


def nvcc() -> None:
    program = str(FOLDER / "runtime")
    run(["nvcc", "-arch=native", str(HERE / "runtime.cu"), "-o", program], "nvcc-build")
    timed = compare("nvcc", [program], {r"^demo::scale<float>\(": LAUNCHES, r"^demo::spin\(": 10})
    equal("leaked bytes", timed.summary["leaked_bytes"], 12345)
    equal("uploaded bytes", timed.summary["bytes_moved"]["host_to_device"], 1024)
    assert timed.kernels("demo::spin", "device_ns") >= 10 * 1_990_000, "spin ran for too short"
    for module in (FOLDER / "nvcc-modules").iterdir():
        run(["cuobjdump", "--list-elf", "--list-ptx", str(module)], "nvcc-listing")


def main() -> int:
    FOLDER.mkdir(parents=True, exist_ok=True)
    checks = {
        "PyTorch": pytorch,
        "PyTorch's workers": pytorch_workers,
        "JAX": partial(framework, "jax", "cos"),
        "CuPy": partial(framework, "cupy", "cupy_cos"),
        "Triton": partial(framework, "triton", "^add_one$"),
        "nvcc": nvcc,
    }
    for allocator in "backend:native", "expandable_segments:True", "backend:cudaMallocAsync":
        checks[f"--memory-limit, {allocator}"] = partial(memory_limit, allocator)
    with ThreadPoolExecutor(len(checks)) as pool:
        results = {name: pool.submit(check) for name, check in checks.items()}
        for name, result in results.items():
            print(f"{name}: {result.exception() or 'ok'}", flush=True)
    return int(any(result.exception() for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
