#!/usr/bin/env python3
"""Builds the corpus's kernel files for the three back ends, and prints the count and each miss.

A file that nvcc refuses too is left out of the count.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from projects import GPUSHIM, PROJECTS, VENDOR, Project

NVCC = os.environ.get("NVCC", str(VENDOR / "cuda13/nvidia/cu13/bin/nvcc"))
# Only NVIDIA's compilers may read these.
LIBRARIES = f"-I{VENDOR}/libraries/targets/x86_64-linux/include"
QUICK = r"candle/sort|dfdx/abs|mistralrs/rotary|ggml/argmax"


@dataclass(frozen=True)
class File:
    project: Project
    path: Path

    @property
    def name(self) -> str:
        return f"{self.project.name}/{self.path.name}"

    def gpushim_error(self, target: str) -> str | None:
        command = [GPUSHIM, "build", str(self.path), "-o", os.devnull, "--target", target, *self.project.flags()]
        command += ["--fast-math"] * self.project.fast_math + [LIBRARIES] * target.startswith(("sm_", "compute_"))
        return first_error(command)

    def nvcc_error(self) -> str | None:
        command = [NVCC, str(self.path), "-o", os.devnull, "-arch=sm_80", "-ptx", LIBRARIES, *self.project.flags()]
        return first_error([*command, *self.project.nvcc_flags, *["--use_fast_math"] * self.project.fast_math])


def first_error(command: list[str]) -> str | None:
    ran = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if ran.returncode == 0:
        return None
    lines = ran.stderr.splitlines() or [f"exit status {ran.returncode}"]
    located = (line for line in lines if re.search(r"\d\)?: (fatal |catastrophic )?error", line))
    return re.sub(r"/\S*/", "", next(located, lines[0]))


def outcome(file: File, targets: list[str]) -> tuple[str, str]:
    """`built`, `missed` or `left out`, and why."""
    start = time.monotonic()
    for target in targets:
        if error := file.gpushim_error(target):
            refusal = file.nvcc_error()
            return ("left out", f"nvcc: {refusal}") if refusal else ("missed", f"{target}: {error}")
    return "built", f"{time.monotonic() - start:.0f} s"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression, for PROJECT/FILE")
    parser.add_argument("--quick", action="store_true", help="a few small files, which must all build")
    parser.add_argument("--target", default="cpu,gfx942,sm_80")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    projects = [project for project in PROJECTS if not options.quick or project.name in QUICK]
    files = [File(project, path) for project in projects for path in project.files()]
    files = [file for file in files if re.search(QUICK if options.quick else options.pattern, file.name)]
    for project in {file.project for file in files}:
        project.flags()  # Installs what it needs, before the threads start.

    counts: Counter[tuple[str, str]] = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for file, (result, why) in zip(files, pool.map(lambda file: outcome(file, options.target.split(",")), files)):
            print(f"{result:9}{file.name}: {why}", flush=True)
            counts.update([(file.project.name, result), ("all", result)])
    for name in [project.name for project in PROJECTS] + ["all"]:
        built, missed, left_out = (counts[name, result] for result in ("built", "missed", "left out"))
        print(f"{name}: {built} of {built + missed} build; nvcc refuses {left_out} more")
    wanted = len(files) if options.quick else 0.95 * (len(files) - counts["all", "left out"])
    return 0 if files and counts["all", "built"] >= wanted else 1


if __name__ == "__main__":
    sys.exit(main())
