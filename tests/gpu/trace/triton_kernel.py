"""The kernel of the Triton workload, which has to be at a module's top level."""

import triton
import triton.language as tl


@triton.jit
def add_one(x: tl.tensor, size: tl.constexpr) -> None:
    places = x + tl.program_id(0) * size + tl.arange(0, size)
    tl.store(places, tl.load(places) + 1)
