"""What a row of the benchmark is made of, and the sizes at which it runs."""

import importlib
import importlib.util
import statistics
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import qstride as qs
from bench.adapters import timed_call
from bench.primitives import copy_ms

SIZES = ("small", "large", "tenfold", "hundredfold")


@dataclass(frozen=True)
class SelfTimed:
    """A call that returns its own ms with its answer. One that repeats itself runs `once`."""

    call: Callable[[], tuple[float, Any]]
    once: bool = False


Contender = Callable[[], Any] | SelfTimed


@dataclass(frozen=True)
class Race:
    task: str
    input: str
    work: float  # In any unit; a time should grow no faster than this.
    ours: Mapping[str, Contender]  # By interface.
    is_right: Callable[[Any], bool]  # Of any answer, and not timed. A model of a rival gives None.
    rivals: Mapping[str, Contender] = field(default_factory=dict)
    floor: tuple[str, Contender] | None = None


def near(expected: ArrayLike, tolerance: float = 0) -> Callable[[Any], bool]:
    return lambda answer: bool(np.max(np.abs(np.subtract(answer, expected))) <= tolerance)


def known(ms: float) -> SelfTimed:
    return SelfTimed(lambda: (ms, None), once=True)


def installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


@dataclass(frozen=True)
class Setting:
    args: Namespace
    size: str
    precision: str
    folder: Path  # For files that a row writes.

    @property
    def on_gpu(self) -> bool:
        return bool(self.args.device == "gpu")

    @property
    def tolerance(self) -> float:
        """Of a sum over the state."""
        return 1e-3 if self.precision == "single" else 1e-9

    @cached_property
    def simulator(self) -> qs.Simulator:
        return qs.Simulator(self.args.device, self.precision, threads=self.args.threads)

    @property
    def arrays(self) -> tuple[str, Any]:
        """The name and the module of the array library of the device."""
        name = "CuPy" if self.on_gpu else "NumPy"
        return name, importlib.import_module(name.lower())

    def on_host(self, array: Any) -> Any:
        """Which waits for the device."""
        return array.get() if self.on_gpu else array

    def qubits(self, small: int = 8, cpu: int = 20, gpu: int = 26) -> int:
        """Three more qubits stand for ten times the size."""
        large = gpu if self.on_gpu else cpu
        return (small, large, large + 3, large + 6)[SIZES.index(self.size)]

    def count(self, small: int, large: int) -> int:
        return (small, large, 10 * large, 100 * large)[SIZES.index(self.size)]

    def state_bytes(self, qubits: int) -> int:
        return (8 if self.precision == "single" else 16) << qubits

    def copies(self, qubits: int, count: float) -> SelfTimed:
        """The time of so many copies of a state within the device's memory."""
        size = self.state_bytes(qubits)
        return SelfTimed(lambda: (count * copy_ms(self.args.device, size, 3), None), once=True)

    def by_wall_clock(self, call: Callable[[], tuple[float, Any]]) -> Contender:
        """For a rival that reads a wall clock itself, which --cpu-time has to overrule."""
        return (lambda: call()[1]) if self.args.cpu_time else SelfTimed(call)

    def time(self, contender: Contender) -> tuple[float, Any]:
        """The median ms, and the answer."""
        if not isinstance(contender, SelfTimed):
            return timed_call(contender, self.args)
        first, answer = contender.call()
        more = 0 if contender.once or first > 1000 else self.args.repeats - 1
        return statistics.median([first, *(contender.call()[0] for _ in range(more))]), answer
