"""Contractions at the ends of a type's range and of great depth.

On a GPU, 96 rows and 80 columns go to the tensor cores, which take a float32 in two parts; 3
columns and a depth of 3 go to plain arithmetic.
"""

import numpy as np
import pytest
from tensor_libraries import REAL_TYPES, TYPES, check, random, wide

from qstride.tensor import contract


def term_by_term(a, b):
    """Without BLAS, which may skip a zero or multiply by a complex 1."""
    a, b = wide(a)[:, :, None], wide(b)
    if a.dtype.kind != "c":
        return [(a * b).sum(1)]
    return [(a.real * b.real - a.imag * b.imag).sum(1), (a.real * b.imag + a.imag * b.real).sum(1)]


def extreme_pair(rng, shape, dtype, special):
    """Every fourth row of A has one special number, which meets each sort of number in B."""
    rows, columns, depth = shape
    a, b = random(rng, (rows, depth), dtype), random(rng, (depth, columns), dtype)
    for row in range(0, rows, 4):
        part = a.imag if "complex" in dtype and row % 8 else a.real
        part[row, rng.integers(depth)] = rng.choice([-1, 1]) * special
    for column, size in enumerate([0, 1e-30, 1e30, 1e4][: columns - 1]):
        b[:, column] *= size
    b.real[rng.integers(depth), -1] = np.inf
    return a, b


@pytest.mark.parametrize("dtype", ["float32", "complex64", "float64"])
@pytest.mark.parametrize("special", [np.inf, np.nan, np.finfo("f4").max], ids=["inf", "nan", "max"])
@pytest.mark.parametrize("shape", [(96, 80, 72), (80, 96, 72), (96, 3, 3)], ids=str)
def test_infinities_nan_and_the_largest_float(engine, rng, dtype, special, shape):
    a, b = extreme_pair(rng, shape, dtype, special)
    real = a.real.dtype
    with np.errstate(all="ignore"):
        expected = [part.astype(real) for part in term_by_term(a, b)]
        sizes = term_by_term(abs(wide(a)), abs(wide(b)))[0]
    bound = 16 * np.finfo(real).eps * sizes
    for got in engine(contract, "mk,kn->mn", a, b), engine(contract, "kn,mk->mn", b, a):
        for ours, theirs in zip([got.real, got.imag], expected, strict=False):
            finite = np.isfinite(theirs)
            np.testing.assert_array_equal(ours[~finite], theirs[~finite])
            assert (abs(wide(ours[finite]) - theirs[finite]) <= bound[finite]).all()


def assert_as_good_as_plain_sums(got, a, b, addend=0):
    """Each term may add a rounding in the last place of the subnormal numbers."""
    info = np.finfo(got.real.dtype)
    bound = 8 * info.eps * (abs(wide(a)) @ abs(wide(b)) + abs(addend))
    bound += a.shape[-1] * float(info.smallest_subnormal)
    assert (abs(got - (wide(a) @ wide(b) + addend)) <= bound).all()


@pytest.fixture(
    params=[(96, 80, 72), (400, 24, 40), (30_000, 60, 56), (1500, 1400, 150), (70, 50, 4000)],
    ids=str,
)
def tiled(request, engine):
    """On a GPU, these take both kinds of tensor cores, a B that is kept, and a depth in parts."""
    rows, columns, depth = request.param
    return request.param if engine.on_gpu else (min(rows, 40), min(columns, 30), depth)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_tiny_factors_and_products_keep_their_digits(engine, rng, dtype, tiled):
    rows, columns, depth = tiled
    a, b = random(rng, (rows, depth), dtype), random(rng, (depth, columns), dtype)
    for left, right in (-125, 100), (100, -125), (-140, 110), (-112, 60), (-64, -64), (-70, -72):
        x, y = a * 2.0**left, b * 2.0**right
        assert_as_good_as_plain_sums(engine(contract, "mk,kn->mn", x, y), x, y)
    x, y = (
        np.round(4 * a) * 2.0**-135,
        b * 2.0**110,
    )  # Subnormal, and so short that TF32 holds them.
    assert_as_good_as_plain_sums(engine(contract, "mk,kn->mn", x, y), x, y)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_a_few_tiny_lines_beside_an_addend_in_place(engine, rng, dtype, tiled):
    """The tiles that hold them are made again, and C must still be added only once."""
    rows, columns, depth = tiled
    for side in 0, 1:
        a, b = random(rng, (rows, depth), dtype), random(rng, (depth, columns), dtype)
        tiny, large = (a, b.T) if side == 0 else (b.T, a)
        tiny[rng.integers(len(tiny), size=3)] *= 2.0**-130
        large *= 2.0**100
        c = (wide(a) @ wide(b)).astype(dtype)
        options = {"beta": 0.5, "out": c.copy(), "conjugate": [False, True]}
        got = engine(contract, "mk,kn->mn", a, b.conj(), **options)
        assert_as_good_as_plain_sums(got, a, b, 0.5 * wide(c))


def test_tiny_matrices_among_very_many(engine, rng):
    """A block of a GPU takes over a thousand of them, and returns to the tiny ones."""
    if not engine.on_gpu:
        pytest.skip("only a GPU makes tiles again")
    a, b = random(rng, (150_000, 32, 5), "float32"), random(rng, (150_000, 5, 9), "float32")
    a[::97] *= 2.0**-130
    b *= 2.0**100
    assert_as_good_as_plain_sums(engine(contract, "bmk,bkn->bmn", a, b), a, b)


def test_products_that_overflow_keep_their_sign(engine, rng, tiled):
    rows, columns, depth = tiled
    a, b = random(rng, (rows, depth), "float32"), random(rng, (depth, columns), "float32")
    a[::7, 3] = 1e30 * (2 + a[::7, 3])
    b[3] = 1e30 * (b[3] + np.sign(b[3]))
    with np.errstate(over="ignore"):
        expected = (wide(a) @ wide(b)).astype("float32")
    got = engine(contract, "mk,kn->mn", a, b)
    np.testing.assert_allclose(got, expected, rtol=1e-5, equal_nan=False)


@pytest.mark.parametrize("dtype", TYPES)
def test_nan_beside_a_view_stays_out(engine, rng, dtype):
    """Tiles overhang these extents, and wide loads the rows."""
    a, b = np.full((2, 104, 104), np.nan, dtype)
    for start in 0, 1:
        x, y = a[start:93, start:71], b[start:71, start:83]
        a[...] = b[...] = np.nan
        x[...], y[...] = random(rng, x.shape, dtype), random(rng, y.shape, dtype)
        check(engine(contract, "mk,kn", x, y), wide(x) @ wide(y), dtype)
        check(engine(contract, "mk,k", x, y[:, 0]), wide(x) @ wide(y[:, 0]), dtype)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("mean", [0, 1], ids=["signed", "positive"])
def test_a_depth_of_100000(engine, rng, dtype, mean):
    """Truncation would add up over positive terms, and an 11-bit factor show among signed ones."""
    rows, columns = (96, 80) if engine.on_gpu else (20, 16)
    a, b = (random(rng, (lines, 100_000), dtype) + mean for lines in (rows, columns))
    for x, y in (a, b), (a, b[:1]), (a[:1], b[:1]):
        expected = wide(x) @ wide(y).T
        typical = max(abs(expected).max(), 100)
        assert abs(engine(contract, "mk,nk", x, y) - expected).max() < 4e-6 * typical


@pytest.mark.parametrize("dtype", ["float16", *REAL_TYPES])
@pytest.mark.parametrize(("semiring", "fold"), [("max-plus", np.max), ("min-plus", np.min)])
@pytest.mark.parametrize("shape", [(96, 80, 72), (9, 5, 20_000)], ids=str)
def test_semirings_are_exact_and_keep_nan(engine, rng, dtype, semiring, fold, shape):
    rows, columns, depth = shape
    a, b = (rng.integers(-500, 500, (n, depth)).astype(dtype) for n in (rows, columns))
    a[1, 7], a[2, -1], a[3], b[4, 0] = np.nan, np.inf, -np.inf, np.inf
    with np.errstate(invalid="ignore"):
        expected = fold(wide(a)[:, None] + b, 2) + 3
    got = engine(contract, "mk,nk", a, b, semiring=semiring, alpha=3)
    np.testing.assert_array_equal(got, expected.astype(dtype), strict=True)
