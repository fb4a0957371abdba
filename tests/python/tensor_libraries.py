"""The libraries and devices that the tensor tests run on, and their inputs."""

import numpy as np
import pytest

import qstride as qs

TYPES = ["float32", "float64", "complex64", "complex128"]
REAL_TYPES = TYPES[:2]
TOLERANCES = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-13}


class Library:
    def __init__(self, name):
        self.name = name
        self.on_gpu = name in ("torch-gpu", "cupy")
        if self.on_gpu and (reason := qs.info().no_gpu_reason):
            pytest.skip(reason)
        self.module = pytest.importorskip(name.split("-")[0])
        if name == "torch-gpu" and not self.module.cuda.is_available():
            pytest.skip("this PyTorch has no CUDA")

    def put(self, array):
        """The same numbers at the same strides and offset, where the library has such."""
        if self.name == "numpy":
            return array
        array = np.asarray(array)
        if array.size == 0 or (self.name != "cupy" and min(array.strides, default=0) < 0):
            array = array.copy()
        base = array if array.base is None else array.base
        flat = base.ravel("K")
        offset = (array.ctypes.data - base.ctypes.data) // array.itemsize
        if self.name == "cupy":
            start = self.module.asarray(flat)[offset:]
            return self.module.lib.stride_tricks.as_strided(start, array.shape, array.strides)
        whole = self.module.tensor(flat, device="cuda" if self.on_gpu else "cpu")
        return whole.as_strided(array.shape, [s // array.itemsize for s in array.strides], offset)

    def get(self, result):
        """Also checks that the answer came in kind."""
        if self.name == "numpy":
            assert isinstance(result, np.ndarray if result.ndim else np.generic | np.ndarray)
            return np.asarray(result)
        if self.name == "cupy":
            return result.get()
        assert result.is_cuda == self.on_gpu
        return result.cpu().numpy()

    def __call__(self, operation, *args, **options):
        """Runs an operation on NumPy's arrays, moved to this library."""

        def moved(value):
            return self.put(value) if isinstance(value, np.ndarray) else value

        return self.get(operation(*map(moved, args), **{k: moved(v) for k, v in options.items()}))


def random(rng, shape, dtype="float64"):
    values = rng.uniform(-1, 1, shape)
    if "complex" in dtype:
        values = values + 1j * rng.uniform(-1, 1, shape)
    return np.array(values, dtype)


def scrambled(rng, shape, dtype="float64"):
    """A view with its axes in a random order, and some with steps, offsets or reversed."""
    order = rng.permutation(len(shape))
    steps = rng.choice([1, 1, 1, 1, 1, 2, -1], len(shape))
    starts = rng.choice([0, 0, 1], len(shape))
    sizes = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    whole = random(rng, [size + start for size, start in zip(sizes, starts, strict=True)], dtype)
    view = whole[(*(slice(start, None) for start in starts), ...)]
    return view[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


def wide(array):
    return array.astype(np.result_type(array, np.float64))


def check(got, expected, dtype, scale=None):
    """The error is measured against `scale`, or else the largest finite number expected."""
    expected = np.asarray(expected)
    assert (got.dtype, got.shape) == (dtype, expected.shape)
    if scale is None:
        scale = np.abs(expected[np.isfinite(expected)]).max(initial=1)
    atol = TOLERANCES[got.real.dtype.name] * scale
    np.testing.assert_allclose(got, expected, rtol=0, atol=atol)
