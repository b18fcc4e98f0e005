"""Products of matrices with sides of 1,024, beside NumPy's BLAS."""

import gpushim
import numpy as np
from race import KERNELS, Array, Race, noise, report

N = 1024
module = gpushim.compile(KERNELS / "dense.cu")
a, b, v = noise(N, N), noise(N, N), noise(N)
matrix, vector, their_matrix, their_vector = noise(N, N), noise(N), noise(N, N), noise(N)


def product(name: str, tile: int, block: tuple[int, ...], *more: Array) -> Race:
    launch = module.kernel(name)[(N // tile, N // tile), block]

    def ours() -> Array:
        launch(a, b, *more, matrix, N, N)
        return matrix

    def theirs() -> Array:
        np.matmul(a, b.T if more else b, out=their_matrix)
        for bias in more:
            np.add(their_matrix, bias, out=their_matrix)
        return their_matrix

    return Race(name, ours, theirs)


def rows(name: str, rows_a_block: int, block: int) -> Race:
    launch = module.kernel(name)[N // rows_a_block, block]

    def ours() -> Array:
        launch(a, v, vector, N)
        return vector

    return Race(name, ours, lambda: np.matmul(a, v, out=their_vector))


report([
    product("tiled<16>", 16, (16, 16)),
    product("tiled<32>", 32, (32, 32)),
    product("linear", 64, (16, 16), v),
    product("blocked", 128, (256,)),
    product("strips", 64, (512,)),
    rows("block_rows", 1, 64),
    rows("warp_rows", 4, 128),
])
