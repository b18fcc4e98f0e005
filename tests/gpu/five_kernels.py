"""Runs the five benchmark kernels through `gpushim run` at full size, and checks them with NumPy.

Usage: five_kernels.py GPUSHIM FILE DEVICE, where FILE is bench.cu or a bundle of it.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np


def main(gpushim: Path, kernels: Path, device: str, folder: Path) -> None:
    def run(kernel: str, line: str, output: str) -> np.ndarray:
        command = [str(gpushim), "run", str(kernels), kernel, *line.split()]
        options = ["--device", device, "--repeat", "5", "--json"]
        report = json.loads(subprocess.check_output(command + options, cwd=folder))
        print(f"{kernel} on {report['device']}: {report['median_ms']:.4f} ms", flush=True)
        return np.load(folder / output)

    def save(name: str, *shape: int) -> np.ndarray:
        """Small whole numbers, whose sums are exact in any order."""
        array = random.integers(-8, 9, shape).astype(np.float32)
        np.save(folder / name, array)
        return array

    random = np.random.default_rng(1)
    check = np.testing.assert_array_equal

    n = 2**24 - 37
    x, y = save("x.npy", n), save("y.npy", n)
    line = f"--grid 65536 --block 256 i32:{n} f32:2.5 in:x.npy inout:y.npy"
    check(run("saxpy", line, "y.npy"), 2.5 * x + y)

    n = 2**22 - 37
    sums = np.pad(save("x.npy", n), (0, 37)).reshape(-1, 256).sum(axis=1)
    line = f"--grid 16384 --block 256 in:x.npy out:s.npy:f32:16384 i32:{n}"
    check(run("reduce", line + " --shared 1024", "s.npy"), sums)
    check(run("shfl", line, "s.npy"), sums)

    a, b = save("a.npy", 512, 512), save("b.npy", 512, 512)
    np.save(folder / "b.npy", np.asfortranarray(b).astype(">f4"))
    line = "--grid 32,32 --block 16,16 in:a.npy in:b.npy out:c.npy:f32:512x512 i32:512"
    check(run("matmul", line, "c.npy"), a @ b)

    line = "--grid 64,64 --block 16,16 i32:1024 i32:1024 i32:256 out:m.npy:i32:1024x1024"
    steps = run("mandel", line, "m.npy")[::4, ::4]
    axis = np.arange(0, 1024, 4) * (3 / 1024)
    c = (axis - 2) + 1j * (axis - 1.5)[:, None]
    z, expected = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(256):
        inside = abs(z) <= 2
        expected += inside
        z = np.where(inside, z * z + c, z)
    # Near the set's edge, the count depends on rounding.
    agreement = np.mean(steps == expected)
    assert agreement > 0.995, agreement
    print(f"all five are right ({agreement:.2%} of the sampled Mandelbrot counts are equal)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3], Path(scratch))
