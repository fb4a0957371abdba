"""Tensor operations on the arrays of NumPy, PyTorch and CuPy, where those arrays are."""

from qstride._core._tensor import (
    Plan,
    contract,
    elementwise,
    permute,
    plan_contract,
    plan_elementwise,
    plan_permute,
    plan_reduce,
    reduce,
    slogdet,
)

__all__ = [
    "Plan",
    "contract",
    "elementwise",
    "permute",
    "plan_contract",
    "plan_elementwise",
    "plan_permute",
    "plan_reduce",
    "reduce",
    "slogdet",
]
