"""The processor time that compiling takes with the cache off, beside NVRTC's. Takes the command's path."""

import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

KERNELS = Path(__file__).parents[1] / "kernels"
ROUNDS = 3
COLUMNS = ("NVRTC", "one kernel", "all kernels", "for a bundle")
# Kernels that share a variable are compiled together.
TIE = "__device__ int tie; __global__ void tied() { tie++; }\n"


def gpushim(words: list[str], folder: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"GPUSHIM_CACHE_MIB": "0"}
    command = [os.path.abspath(sys.argv[1]), *words]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)


def seconds(words: list[str], folder: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    ran = gpushim(words, folder)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # Only a kernel that is compiled and loaded can miss its arguments.
    if ran.returncode != 0 and "argument" not in ran.stderr:
        sys.exit(ran.stderr)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def one_round(folder: str) -> list[float]:
    def build(target: str) -> float:
        return seconds(["build", "k.cu", "-o", "k.gpushim", "--target", target], folder)

    def run(file: str, kernel: str) -> float:
        return seconds(["run", file, kernel, "--device", "cpu", "--grid", "1", "--block", "1"], folder)

    nvrtc, bundle = build("sm_90"), build("cpu")
    listed = json.loads(gpushim(["inspect", "--json", "k.gpushim"], folder).stdout)["images"][0]["kernels"]
    one = statistics.mean(run("k.cu", kernel["symbol"]) for kernel in listed)
    return [nvrtc, one, run("tied.cu", "tied"), bundle]


ratios = []
print(f"{'':16}" + "".join(f"{name:>14}" for name in COLUMNS) + "   (seconds)")
for file in sorted(KERNELS.glob("*.cu")):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "k.cu").write_text(file.read_text())
        Path(folder, "tied.cu").write_text(file.read_text() + TIE)
        rounds = [one_round(folder) for _ in range(ROUNDS)]
    nvrtc, *ours = times = [min(column) for column in zip(*rounds)]
    ratios.append([time / nvrtc for time in ours])
    print(f"{file.name:16}" + "".join(f"{time:14.2f}" for time in times), flush=True)
print(f"{'mean ratio':30}" + "".join(f"{statistics.geometric_mean(column):14.2f}" for column in zip(*ratios)))
