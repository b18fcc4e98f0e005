"""candle's softmax, normalisations and quantized products, unchanged, beside NumPy on plain floats."""

import sys
from collections.abc import Callable
from pathlib import Path

import gpushim
import numpy as np
from race import Array, Race, noise, random, report

sys.path.append(str(Path(__file__).parents[2] / "tests/corpus"))
from candle_launches import blocks
from projects import CANDLE, CCCL

ROWS, COLUMNS = 1024, 4096
files = CANDLE.folder() / "src"
reduce, quantized = (gpushim.compile(files / name, include_dirs=[CCCL]) for name in ("reduce.cu", "quantized.cu"))
x, gain, bias = noise(ROWS, COLUMNS), noise(COLUMNS), noise(COLUMNS)


def race(name: str, launch: Callable[..., None], arguments: Callable[[Array], tuple[object, ...]], theirs: Callable[[], Array]) -> Race:
    out = np.empty_like(theirs())

    def ours() -> Array:
        launch(*arguments(out))
        return out

    return Race(name, ours, theirs)


def softmax() -> Array:
    powers = np.exp(x - x.max(1, keepdims=True))
    return np.asarray(powers / powers.sum(1, keepdims=True))


def normalised(rows: Array) -> Array:
    return np.asarray(rows / np.sqrt((rows * rows).mean(1, keepdims=True) + 1e-5) * gain)


def product(format: str) -> Race:
    stored, numbers = blocks(format, ROWS * COLUMNS // (256 if "K" in format else 32))
    matrix = numbers.reshape(ROWS, COLUMNS).astype(np.float32)
    # With 127 in each block, whole numbers quantize exactly.
    vector = random.integers(-60, 60, (COLUMNS // 32, 32)).astype(np.float32)
    vector[:, 0] = 127
    scales = np.stack([np.ones(len(vector)), vector.sum(1)], 1).astype(np.float16)
    packed = np.hstack([scales.view(np.uint8), vector.astype(np.int8).view(np.uint8)])
    launch = quantized.kernel(f"mul_mat_vec_{format}_q8_1_cuda1")[ROWS, (32, 4)]
    shape = (COLUMNS, ROWS, COLUMNS, ROWS)
    return race(f"{format} times a vector", launch, lambda out: (stored, packed, out, *shape), lambda: matrix @ vector.ravel())


# The launches are candle's own.
report([
    race("softmax", reduce.kernel("softmax_f32")[ROWS, (1, 32)], lambda out: (x, out, COLUMNS), softmax),
    race("rmsnorm", reduce.kernel("rmsnorm_f32")[ROWS, 1024], lambda out: (x, out, gain, COLUMNS, 1024, 1e-5), lambda: normalised(x)),
    race(
        "layernorm",
        reduce.kernel("layernorm_f32")[ROWS, 1024],
        lambda out: (x, out, gain, bias, COLUMNS, 1024, 1e-5),
        lambda: normalised(x - x.mean(1, keepdims=True)) + bias,
    ),
    *map(product, ("q4_0", "q8_0", "q4_K")),
])
