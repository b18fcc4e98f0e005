"""Times gpushim's CPU back end beside NumPy, in turns, and checks that they agree."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
KERNELS = Path(__file__).parents[1] / "kernels"
TURNS = 5
# Seconds. One side's idle threads spin for a while, and slow the start of the other's turn.
TURN = 0.2
random = np.random.default_rng(1)


@dataclass(frozen=True)
class Race:
    name: str
    ours: Callable[[], Array]
    numpy: Callable[[], Array]


def noise(*shape: int, scale: float = 1) -> Array:
    return random.standard_normal(shape, np.float32) * np.float32(scale)


def fastest(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < TURN or len(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def report(races: Iterable[Race]) -> None:
    """Prints each side's fastest round."""
    ratios = []
    print(f"{'':24}{'gpushim':>10}{'NumPy':>10}{'ratio':>8}   (ms)")
    for race in races:
        ours, theirs = race.ours(), race.numpy()
        np.testing.assert_allclose(ours, theirs, atol=1e-4 * np.abs(theirs).max(), err_msg=race.name)
        turns = [(fastest(race.ours), fastest(race.numpy)) for _ in range(TURNS)]
        mine, other = map(min, zip(*turns))
        ratios.append(mine / other)
        print(f"{race.name:24}{mine * 1e3:10.3f}{other * 1e3:10.3f}{ratios[-1]:8.2f}", flush=True)
    print(f"{'geometric mean':44}{statistics.geometric_mean(ratios):8.2f}")
