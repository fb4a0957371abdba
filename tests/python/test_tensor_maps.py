"""permute, reduce and elementwise against NumPy."""

import itertools

import numpy as np
import pytest
from tensor_libraries import REAL_TYPES, TYPES, check, random, scrambled, wide

from qstride import tensor
from qstride.tensor import elementwise, permute, reduce

ALL_TYPES = ["float16", *TYPES]
BINARY = {"sum": np.add, "product": np.multiply, "max": np.maximum, "min": np.minimum}
REAL_UNARY = {
    **{name: getattr(np, name) for name in ["sin", "cos", "tanh"]},
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "relu": lambda x: np.maximum(x, 0),
}
UNARY = {
    **{name: getattr(np, name) for name in ["conj", "negative", "abs", "real", "imag", "square"]},
    **{name: getattr(np, name) for name in ["reciprocal", "sqrt", "exp", "log"]},
    "identity": lambda x: x,
    "abs2": lambda x: np.abs(x) ** 2,
}


def random_shape(rng):
    return [int(extent) for extent in rng.choice([1, 2, 3, 5, 8, 17, 33], rng.integers(5))]


def binary_names(dtype):
    return list(BINARY)[: 2 if "complex" in dtype else 4]


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_random_permutations_are_exact(library, rng, dtype):
    for shape in [*(random_shape(rng) for _ in range(40)), [2] * 12, [3, 0, 2]]:
        a, axes = (scrambled if len(shape) < 9 else random)(rng, shape, dtype), None
        if len(shape) != 2:
            axes = rng.permutation(len(shape)).tolist()
        check(library(permute, a, axes), a.transpose(axes), dtype, scale=0)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_sizes_around_powers_of_two(engine, rng, dtype):
    for size in (2**power + step for power in range(5, 11) for step in (-1, 0, 1)):
        a, b = random(rng, (size, 67), dtype), random(rng, (67, size), dtype)
        check(engine(permute, "ab->ba", a), a.T, dtype, scale=0)
        check(engine(elementwise, "ab,ba->ba", a, b), a.T + b, dtype)
        for x, axis in itertools.product([a, b], [0, 1]):
            check(engine(reduce, x, axis), wide(x).sum(axis), dtype)


def test_a_permutation_scales_and_converts(library, rng):
    for source, target in itertools.product(ALL_TYPES, repeat=2):
        a = random(rng, (9, 40, 3), source)
        if "complex" in source and "complex" not in target:
            with pytest.raises(ValueError, match=f"is {source}, but the output is {target}"):
                library(permute, "abc->cab", a, dtype=target)
            continue
        got = library(permute, a, [5, 6, 7], [7, 5, 6], alpha=-2, dtype=target)
        check(got, (-2 * a.transpose(2, 0, 1)).astype(target), target, scale=0)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_unary_operators(engine, rng, dtype):
    a = scrambled(rng, (19, 35), dtype)
    for name, function in (UNARY if "complex" in dtype else UNARY | REAL_UNARY).items():
        with np.errstate(all="ignore"):
            result_type, expected = function(a).dtype, function(wide(a))
        check(engine(permute, "ab->ba", a, unary=name), expected.T, result_type)
        check(engine(reduce, "ab->b", a, unary=name), expected.sum(0), result_type)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_random_reductions(library, rng, dtype):
    for op in binary_names(dtype) * 15:
        a = scrambled(rng, random_shape(rng), dtype)
        if op == "product":
            a[...] = np.where(a.real > 0, 1, -1) + a / max(a.size, 2)
        axes = tuple(rng.permutation(a.ndim)[: rng.integers(a.ndim + 1)].tolist())
        scale = {"sum": np.abs(wide(a)).sum(axes).max(), "product": 1 + a.size / 100}.get(op, 0)
        check(library(reduce, a, axes, op=op), BINARY[op].reduce(wide(a), axes), dtype, scale)


def test_a_reduction_scales_adds_and_widens(library, rng):
    a, c = random(rng, (7, 300, 5), "float32"), random(rng, (7, 5), "float32")
    got = library(reduce, "abc->ca", a, op="max", alpha=-2, beta=3, c=c.T)
    check(got, -2 * a.max(1).T + 3 * c.T, "float32")
    check(library(reduce, a, 1, c=c * np.nan, beta=0), wide(a).sum(1), "float32")
    check(library(reduce, a, -2, dtype="float64"), wide(a).sum(1), "float64")
    check(library(reduce, "aba->b", a[:5]), np.einsum("aba->b", wide(a[:5])), "float32")
    assert library(reduce, np.ones(10_000, np.float16)) == 10_000


def test_reductions_of_nothing(library):
    a, c = np.empty((3, 0)), np.arange(3.0)
    check(library(reduce, a, 1), np.zeros(3), "float64")
    check(library(reduce, a, 1, op="product", alpha=2, c=c), 2 + c, "float64")
    check(library(reduce, a, 0, op="max"), np.empty(0), "float64")
    with pytest.raises(ValueError, match="mode 'b' has the extent 0, so it has no min"):
        library(reduce, "ab->a", a, op="min")


@pytest.mark.parametrize("dtype", REAL_TYPES)
@pytest.mark.parametrize("op", ["max", "min"])
def test_nan_wins_every_comparison(engine, rng, dtype, op):
    a, b = random(rng, (2, 70, 90), dtype)
    a[13, 77] = b[5, 0] = np.nan
    check(engine(elementwise, "ab,ab", a, b, op=op), BINARY[op](a, b), dtype)
    for axis in 0, 1, None:
        check(engine(reduce, a, axis, op=op), BINARY[op].reduce(a, axis), dtype)


@pytest.mark.parametrize("dtype", ALL_TYPES)
def test_each_of_three_operands_alone(library, rng, dtype):
    shapes = [(6, 35, 9), (9, 6, 35), (35, 9, 6)]
    for live, scale in enumerate([2, -3, 0.5]):
        arrays = [random(rng, shape, dtype) * (i == live) for i, shape in enumerate(shapes)]
        got = library(elementwise, "abc,cab,bca->abc", *arrays, alpha=2, beta=-3, gamma=0.5)
        expected = np.einsum(["abc", "cab", "bca"][live] + "->abc", wide(arrays[live]))
        check(got, scale * expected, dtype)


@pytest.mark.parametrize("count", [2, 3])
def test_random_elementwise_operations(library, rng, count):
    for _ in range(80):
        shape = random_shape(rng)
        types = rng.choice(ALL_TYPES[: rng.choice([3, 5])], count).tolist()
        dtype = np.result_type(*types).name
        ops = rng.choice(binary_names(dtype), count - 1).tolist()
        unary = rng.choice(["identity", "conj", "exp", "square"], count).tolist()
        args, terms = [], []
        for i in range(count):
            modes = rng.permutation(len(shape))[: rng.integers(5) if i else None].tolist()
            args += [scrambled(rng, [shape[mode] for mode in modes], types[i]), modes]
            ordered = wide(args[-2]).transpose(np.argsort(modes))
            lacked = [mode for mode in range(len(shape)) if mode not in modes]
            terms.append(UNARY[unary[i]](np.expand_dims(ordered, lacked)))
        expected = terms[0]
        for op, term in zip(ops, terms[1:], strict=True):
            expected = BINARY[op](expected, term)
        check(library(elementwise, *args, op=ops, unary=unary), expected, dtype)


def test_elementwise_broadcasts_as_numpy_and_into_out(library, rng):
    a, b = random(rng, (4, 1, 5)), random(rng, (3, 1))
    check(library(elementwise, "...,...", a, b, op="product"), a * b, "float64")
    check(library(elementwise, "...,...", a[:0], b), a[:0] + b, "float64")
    got = library(elementwise, "ax->bax", b, out=np.zeros((2, 3, 6)))
    check(got, np.broadcast_to(b, (2, 3, 6)), "float64")


def test_plans(library, rng):
    a, b = random(rng, (2, 6, 7))
    example = library.put(np.zeros((6, 7)))
    check(library(tensor.plan_permute(example, (1, 0)), a, alpha=2), 2 * a.T, "float64")
    check(library(tensor.plan_reduce("ab->b", example, op="min"), a), a.min(0), "float64")
    plan = tensor.plan_elementwise("ab,ab->ba", example, example, unary=["abs", None])
    check(library(plan, a, b, beta=-1), (abs(a) - b).T, "float64")
