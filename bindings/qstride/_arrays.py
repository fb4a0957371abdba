"""Turns what qstride.tensor cannot read in place into arrays that it can."""

import sys
from typing import Any

import numpy as np

from qstride._core import InputError

DLPACK_CPU = 1


def _library(array: object) -> Any:
    """PyTorch or CuPy, if the array is theirs. Neither is ever imported here."""
    for name, kind in ("torch", "Tensor"), ("cupy", "ndarray"):
        if isinstance(array, getattr(sys.modules.get(name), kind, ())):
            return sys.modules[name]
    return None


def _floating(array: Any) -> Any:
    """An aligned copy in native byte order, of an array of NumPy or CuPy."""
    kind = array.dtype.kind
    return array.astype(np.float64 if kind in "biu" else array.dtype.newbyteorder("="))


def type_name(dtype: Any) -> object:
    """NumPy's name for the type, or else the argument, for the refusal to show."""
    try:
        return np.dtype(dtype).name
    except TypeError:
        return dtype


def readable(value: Any, name: str, like: Any, precision: str) -> Any:
    """`like` is another operand or None. What is no array yet goes to its device.

    A plain number takes the precision, which is the name of a real type.
    """
    if (own := _library(value)) and own.__name__ == "torch":
        if value.is_floating_point() or value.is_complex():
            return value.clone()  # Applies a pending conjugation or negation.
        return value.double()
    if own:
        with value.device:
            return _floating(value)
    if isinstance(value, np.ndarray):
        return _floating(value) if value.dtype.kind in "biufc" else value

    library = _library(like)
    if hasattr(value, "__dlpack_device__") and not isinstance(value, np.generic):
        if value.__dlpack_device__()[0] == DLPACK_CPU:
            return np.from_dlpack(value)
        if library:
            return library.from_dlpack(value)
        raise InputError(
            f"{name} is not on the CPU, and its library cannot hold the result; "
            "pass it through torch.from_dlpack or cupy.from_dlpack"
        )

    if type(value) in (bool, int, float, complex):
        array = np.asarray(value, np.result_type(precision, 1j if type(value) is complex else 1.0))
    else:
        array = readable(np.asarray(value), name, None, precision)
    if not library or array.dtype.char not in "efdFD":
        return array
    if library.__name__ == "torch":
        return library.as_tensor(array, device=like.device)
    with like.device:
        return library.asarray(array)


def cupy_empty(device: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]) -> Any:
    """The strides count bytes and leave no gaps. There are none if it is row-major."""
    cupy = sys.modules["cupy"]
    if device != cupy.cuda.runtime.getDevice():  # Entering a device takes as long as the rest.
        with cupy.cuda.Device(device):
            return cupy_empty(device, shape, dtype, strides)
    array = cupy.ndarray(shape, dtype)
    return cupy.ndarray(shape, dtype, array.data, strides) if strides else array
