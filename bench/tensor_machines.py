"""Where the tensor benchmark runs: the arrays, the clock and the rivals of each device."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Einsum = Callable[[str, Any, Any], Any]


class Machine:
    """The CPU, with NumPy's arrays."""

    xp: Any = np
    rival = "numpy"

    def __init__(self, repeats: int) -> None:
        self.repeats = repeats
        self.einsums: dict[str, Einsum] = {
            "numpy": lambda equation, a, b: np.einsum(equation, a, b, optimize=True)
        }

    def random(self, shape: Sequence[int], dtype: str) -> Any:
        parts = np.random.default_rng(sum(shape)).random((*shape, 1 + ("complex" in dtype))) - 0.5
        return parts.view(complex if "complex" in dtype else float)[..., 0].astype(dtype)

    def wait(self) -> None:
        pass

    def copy(self, source: Any, target: Any) -> None:
        np.copyto(target, source)

    def row_major(self, array: Any) -> Any:
        return np.ascontiguousarray(array)

    def permuted(self, array: Any, axes: Sequence[int]) -> Any:
        return array.transpose(axes).copy()

    def error(self, ours: Any, theirs: Any) -> float:
        """The norm of the difference over that of the result. May overwrite `theirs`."""
        return float(np.linalg.norm(np.ravel(theirs - ours)) / np.linalg.norm(np.ravel(ours)))

    def ms(self, work: Callable[[], object]) -> float:
        """The median of bursts of calls, each of about 2 ms or one call, after a warm-up."""

        def burst(calls: int) -> float:
            self.wait()
            start = time.perf_counter()
            for _ in range(calls):
                work()
            self.wait()
            return 1e3 * (time.perf_counter() - start) / calls

        once = burst(1)
        calls = math.ceil(2 / burst(1)) if once < 2 else 1
        return statistics.median(burst(calls) for _ in range(self.repeats))


class GpuMachine(Machine):
    """A GPU, with PyTorch's arrays. CuPy and cuTENSOR are rivals where they are installed."""

    rival = "torch"

    def __init__(self, repeats: int) -> None:
        import torch

        self.xp = torch
        self.repeats = repeats
        self.einsums = {"torch": torch.einsum}
        try:
            import cupy
        except ImportError:
            return

        # With one pool for both libraries, the largest cases fit.
        def allocate(size: int) -> Any:
            block = torch.empty(size, dtype=torch.uint8, device="cuda")
            memory = cupy.cuda.UnownedMemory(block.data_ptr(), size, block, block.device.index)
            return cupy.cuda.MemoryPointer(memory, 0)

        cupy.cuda.set_allocator(allocate)
        self.einsums["cupy"] = lambda equation, a, b: cupy.einsum(
            equation, cupy.asarray(a), cupy.asarray(b)
        )
        try:
            from cupyx import cutensor
        except ImportError:
            return

        def contraction(equation: str, a: Any, b: Any) -> Any:
            left, right, modes = map(tuple, equation.replace("->", ",").split(","))
            extents = dict(zip(left + right, a.shape + b.shape, strict=True))
            a, b = cupy.asarray(a), cupy.asarray(b)
            d = cupy.empty([extents[mode] for mode in modes], a.dtype)
            return cutensor.contraction(1, a, left, b, right, 0, d, modes)

        self.einsums["cutensor"] = contraction

    def random(self, shape: Sequence[int], dtype: str) -> Any:
        return self.xp.randn(tuple(shape), dtype=getattr(self.xp, dtype), device="cuda")

    def wait(self) -> None:
        self.xp.cuda.synchronize()

    def copy(self, source: Any, target: Any) -> None:
        target.copy_(source)

    def row_major(self, array: Any) -> Any:
        return array.contiguous()

    def permuted(self, array: Any, axes: Sequence[int]) -> Any:
        return array.permute(*axes).contiguous()

    def error(self, ours: Any, theirs: Any) -> float:
        def norm(array: Any) -> float:
            wider = self.xp.float32 if array.dtype == self.xp.float16 else None
            return float(self.xp.linalg.vector_norm(array, dtype=wider))

        return norm(self.xp.as_tensor(theirs, device="cuda").sub_(ours)) / norm(ours)
