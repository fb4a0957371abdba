"""The measure by which two simulators agree."""

import numpy as np
from numpy.typing import ArrayLike

# The most that `amplitude_error` may be against an answer in double precision.
TOLERANCE = {"single": 5e-5, "double": 1e-11}


def amplitude_error(found: ArrayLike, expected: ArrayLike, qubits: int) -> float:
    """The largest difference, relative to max(|amplitude|, 2^(-n/2))."""
    found, expected = np.asarray(found), np.asarray(expected)
    scale = np.maximum(np.abs(expected), 2 ** (-qubits / 2))
    return float(np.max(np.abs(np.subtract(found, expected)) / scale))


def spread_indices(qubits: int) -> list[int]:
    """Eight indices drawn uniformly, the same in every run."""
    return [int(index) for index in np.random.default_rng(0).integers(2**qubits, size=8)]
