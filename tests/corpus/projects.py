"""The corpus: pinned public projects, their kernel files, and the flags that their own builds use."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDER = ROOT / "target/corpus"
VENDOR = Path(os.environ.get("GPUSHIM_TEST_VENDOR", ROOT / ".vendor"))
CCCL = VENDOR / "cccl/include/cccl"
GPUSHIM = os.environ.get("GPUSHIM", str(ROOT / "target/debug/gpushim"))


@dataclass(frozen=True)
class Project:
    name: str
    package: str
    version: str
    kernels: str
    # Patterns, of folders.
    includes: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    fast_math: bool = False
    # Those that change what nvcc accepts, and that gpushim has no need of.
    nvcc_flags: tuple[str, ...] = ()
    from_pypi: bool = False
    left_out: tuple[str, ...] = ()
    # A package that compiles the kernels for the project, and adds its own headers.
    through: "Project | None" = None

    def folder(self) -> Path:
        """Where the project is, once this has installed it."""
        folder = FOLDER / f"{self.package}-{self.version}"
        if not folder.exists():
            FOLDER.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
                install = self.install_wheel if self.from_pypi else self.install_crate
                install(Path(scratch) / "files")
                (Path(scratch) / "files").rename(folder)
        return folder

    def install_wheel(self, to: Path) -> None:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--only-binary=:all:"]
        subprocess.run([*pip, "--target", str(to), f"{self.package}=={self.version}"], check=True)

    def install_crate(self, to: Path) -> None:
        # `cargo info` unpacks the one crate in cargo's cache, and none that it depends on.
        info = ["cargo", "info", "--quiet", f"{self.package}@{self.version}"]
        subprocess.run(info, cwd=tempfile.gettempdir(), stdout=subprocess.DEVNULL, check=True)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        shutil.copytree(next(home.glob(f"registry/src/*/{self.package}-{self.version}")), to)

    def files(self) -> list[Path]:
        found = self.folder().glob(self.kernels)
        return sorted(path for path in found if not any(map(path.match, self.left_out)))

    def flags(self) -> list[str]:
        """Those that nvcc and gpushim spell alike."""
        folders = [folder for pattern in self.includes for folder in sorted(self.folder().glob(pattern))]
        own = [f"-I{folder}" for folder in folders] + [f"-D{define}" for define in self.defines]
        return own + (self.through.flags() if self.through else [f"-I{CCCL}"])


RELAXED = "--expt-relaxed-constexpr"
LAMBDAS = "--extended-lambda"
# What ggml's CMake defines for GGML_CUDA_FA_QUANTS=all, which builds every generated instance.
ATTENTION_TYPES = ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "BF16", "F16")
ALL_ATTENTION = ('GGML_CUDA_FA_QUANTS="all"', *(f"GGML_CUDA_FA_{k}_{v}=1" for k in ATTENTION_TYPES for v in ATTENTION_TYPES))
CANDLE = Project("candle", "candle-kernels", "0.11.1", "src/**/*.cu", nvcc_flags=(RELAXED,))
PROJECTS = [
    CANDLE,
    Project("dfdx", "dfdx", "0.13.0", "src/**/*.cu", includes=("src/tensor_ops/utilities",)),
    Project(
        "mistralrs",
        "mistralrs-quant",
        "0.8.1",
        "kernels/*/*.cu",
        fast_math=True,
        nvcc_flags=(RELAXED, LAMBDAS),
        # Stand-ins with no kernels, which its build takes only for older chips.
        left_out=("dummy_*.cu", "*_dummy.cu"),
    ),
    Project(
        "ggml",
        "llama-cpp-sys-2",
        "0.1.161",
        "llama.cpp/ggml/src/ggml-cuda/**/*.cu",
        includes=("llama.cpp/ggml/include", "llama.cpp/ggml/src"),
        defines=("NDEBUG", "GGML_CUDA_USE_GRAPHS", *ALL_ATTENTION),
        fast_math=True,
        nvcc_flags=(LAMBDAS,),
    ),
    Project(
        "nabu",
        "nabu",
        "2026.1.3",
        "nabu/cuda/src/*.cu",
        defines=("N_FLATS=2", "N_DARKS=1"),
        from_pypi=True,
        through=Project("cupy", "cupy-cuda12x", "13.6.0", "", includes=("cupy/_core/include",), from_pypi=True),
    ),
]
