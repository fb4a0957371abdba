"""Gates as plain matrices, for simulators that are given no controls."""

import numpy as np
from numpy.typing import NDArray

import qstride as qs


def with_controls(action: qs.Action) -> tuple[NDArray[np.complex128], list[int]]:
    """The whole matrix, and its qubits from the least significant: targets, then controls."""
    size = len(action.matrix)
    start = size * sum(value << k for k, value in enumerate(action.control_values))
    matrix = np.eye(size << len(action.controls), dtype=np.complex128)
    matrix[start : start + size, start : start + size] = action.matrix
    return matrix, [*action.targets, *action.controls]
