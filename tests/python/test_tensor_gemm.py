"""Plain matrix products of 512 and more each way, which a GPU gives to cuBLAS where it can."""

import itertools

import numpy as np
import pytest
from tensor_libraries import TYPES, check, random, wide

from qstride.tensor import contract

M, N, K = 520, 513, 515


def some(engine, *choices):
    """Every combination on a GPU. The CPU has one kernel for all, and takes every fifth."""
    return list(itertools.product(*choices))[:: 1 if engine.on_gpu else 5]


def padded(array, order):
    """The same numbers, with gaps between the rows or columns and off the alignment."""
    whole = np.full([extent + 3 for extent in array.shape], np.nan, array.dtype, order)
    view = whole[(slice(1, -2),) * array.ndim]
    view[...] = array
    return view


@pytest.mark.parametrize("dtype", ["float16", *TYPES])
def test_each_transposition_and_conjugation(engine, rng, dtype):
    a, b = random(rng, (M, K), dtype), random(rng, (K, N), dtype)
    flags = [False, True] if "complex" in dtype else [False]
    for conjugate in itertools.product(flags, flags):
        x, y = (wide(z).conj() if f else wide(z) for z, f in zip((a, b), conjugate, strict=True))
        expected = x @ y
        for left, right, output in some(engine, "CF", "CF", ["mn", "nm"]):
            got = engine(
                contract, f"mk,kn->{output}", a.copy(left), b.copy(right), conjugate=conjugate
            )
            check(got if output == "mn" else got.T, expected, dtype)
    check(engine(contract, "kn,mk->mn", b, a, conjugate=conjugate), expected, dtype)


@pytest.mark.parametrize("dtype", ["float16", *TYPES])
def test_scales_and_views(engine, rng, dtype):
    a, b, c = (random(rng, shape, dtype) for shape in [(M, K), (K, N), (M, N)])
    alpha, beta = (1.5 - 1j, 8j) if "complex" in dtype else (1.5, -8)
    product = alpha * (wide(a) @ wide(b))
    for left, right, output in some(engine, "CF", "CF", "CF"):
        x, y = padded(a, left), padded(b, right)
        got = engine(contract, "mk,kn", x, y, alpha=alpha, beta=beta, out=padded(c, output))
        check(got, product + beta * wide(c), dtype)
    for addend in c, c.copy("F"), c[0]:
        got = engine(contract, "mk,kn", a, b, alpha=alpha, beta=beta, c=addend)
        check(got, product + beta * wide(addend), dtype)
    check(engine(contract, "mk,kn", a, b, alpha=alpha, beta=0, out=c * np.nan), product, dtype)


@pytest.mark.parametrize("dtype", ["float16", "float64", "complex64"])
def test_batches(engine, rng, dtype):
    a, b = random(rng, (2, M, K), dtype), random(rng, (2, K, N), dtype)
    expected = wide(a) @ wide(b)
    for left, right, output in some(engine, ["imk", "mik", "ikm"], ["ikn", "nik"], ["imn", "nim"]):
        x, y = np.einsum(f"imk->{left}", a).copy(), np.einsum(f"ikn->{right}", b).copy()
        got = engine(contract, f"{left},{right}->{output}", x, y)
        check(np.einsum(f"{output}->imn", got), expected, dtype)
    shared = np.broadcast_to(b[:1].copy(), b.shape)
    check(engine(contract, "imk,ikn->imn", a, shared), wide(a) @ wide(b[0]), dtype)
