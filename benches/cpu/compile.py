"""The processor time that compiling takes with the cache off, beside NVRTC's. Takes the command's path."""

import contextlib
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import gpushim
import numpy as np

KERNELS = Path(__file__).parents[1] / "kernels"
ROUNDS = 3
COLUMNS = ("NVRTC", "one kernel", "all kernels", "for a bundle")
os.environ["GPUSHIM_CACHE_MIB"] = "0"


def command(line: str, folder: Path) -> str:
    words = [os.path.abspath(sys.argv[1]), *line.split()]
    ran = subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
    # Only a kernel that is compiled and loaded can miss its arguments.
    if ran.returncode != 0 and "arguments, and got 0" not in ran.stderr:
        sys.exit(ran.stderr)
    return ran.stdout


def seconds(work: Callable[[], object]) -> float:
    def used() -> float:
        return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))

    before = used()
    work()
    return used() - before


def compile_all(file: Path, symbols: list[str]) -> None:
    module = gpushim.compile(file)
    for symbol in symbols:
        # A launch compiles, and only then counts its arguments.
        with contextlib.suppress(TypeError):
            module.kernel(symbol)[1, 1](np.zeros(1))


def one_round(text: str, folder: Path) -> list[float]:
    def timed(line: str) -> float:
        return seconds(lambda: command(line, folder))

    (folder / "k.cu").write_text(text)
    nvrtc, bundle = (timed(f"build k.cu -o k.gpushim --target {target}") for target in ("sm_90", "cpu"))
    listed = json.loads(command("inspect --json k.gpushim", folder))["images"][0]["kernels"]
    symbols = [kernel["symbol"] for kernel in listed]
    one = statistics.mean(timed(f"run k.cu {symbol} --device cpu --grid 1 --block 1") for symbol in symbols)
    return [nvrtc, one, seconds(lambda: compile_all(folder / "k.cu", symbols)), bundle]


ratios = []
print(f"{'':16}" + "".join(f"{name:>14}" for name in COLUMNS) + "   (seconds)")
for file in sorted(KERNELS.glob("*.cu")):
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder:
            rounds.append(one_round(file.read_text(), Path(folder)))
    nvrtc, *ours = times = [min(column) for column in zip(*rounds)]
    ratios.append([time / nvrtc for time in ours])
    print(f"{file.name:16}" + "".join(f"{time:14.2f}" for time in times), flush=True)
print(f"{'mean ratio':30}" + "".join(f"{statistics.geometric_mean(column):14.2f}" for column in zip(*ratios)))
