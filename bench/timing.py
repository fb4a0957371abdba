"""How a time is taken. All times are in milliseconds."""

import statistics
import time
from collections.abc import Callable
from typing import TypeVar

import qstride as qs

T = TypeVar("T")


def timed(work: Callable[..., T], *args: object) -> tuple[float, T]:
    start = time.perf_counter()
    value = work(*args)
    return 1e3 * (time.perf_counter() - start), value


def median_wall_ms(repeats: int, work: Callable[..., object], *args: object) -> float:
    return statistics.median(timed(work, *args)[0] for _ in range(repeats))


def median_simulate_ms(repeats: int, simulator: qs.Simulator, circuit: qs.Circuit) -> float:
    return statistics.median(simulator.state(circuit).timing_ms["simulate"] for _ in range(repeats))
