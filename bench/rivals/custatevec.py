"""NVIDIA cuStateVec, through its Ex API, which fuses gates itself. Fusion size 0 is its default.

The clock covers setting |0>, fusion, the gates and the wait. Allocating the state and queueing the
gates are left out.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from ctypes import byref, c_int32, c_int64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

import qstride as qs
from bench.rivals import Job, Runner, Trial
from bench.timing import timed

CUDA_C_32F, CUDA_C_64F = 4, 5
MATRIX_DENSE, MATRIX_DIAGONAL, MATRIX_ANTI_DIAGONAL = 1, 2, 4
LAYOUT_ROW = 1
DENSE_FUSION_SIZE = 1


class _ConfigItem(ctypes.Structure):
    """A name, and at byte 16 a union of 32 bytes that starts with an int32."""

    _fields_ = (
        ("name", c_int32),
        ("padding", c_int32 * 3),
        ("value", c_int32),
        ("rest", c_int32 * 7),
    )


def _int32s(values: Sequence[int]) -> ctypes.Array[c_int32] | None:
    return (c_int32 * len(values))(*values) if values else None


def _cheapest_form(matrix: NDArray[np.complex128]) -> tuple[int, NDArray[np.complex128]]:
    """The library fuses diagonal gates apart from the rest, but only if it is told of them."""
    forms = {MATRIX_DIAGONAL: matrix.diagonal(), MATRIX_ANTI_DIAGONAL: np.fliplr(matrix).diagonal()}
    for form, entries in forms.items():
        if np.count_nonzero(entries) == np.count_nonzero(matrix):
            return form, entries.copy()
    return MATRIX_DENSE, matrix.copy()


def _arguments(action: qs.Action) -> tuple[Any, ...]:
    """A gate as the library takes it. The pointer keeps the entries alive."""
    form, entries = _cheapest_form(action.matrix)
    adjoint = 0
    matrix = (entries.ctypes.data_as(c_void_p), CUDA_C_64F, form, LAYOUT_ROW, adjoint)
    targets = (_int32s(action.targets), len(action.targets))
    values = None if all(action.control_values) else _int32s(action.control_values)
    return *matrix, *targets, _int32s(action.controls), values, len(action.controls)


class _Simulation:
    def __init__(self, job: Job) -> None:
        self._library = ctypes.CDLL(job.custatevec)
        self._indices = job.indices
        self._gates = list(map(_arguments, job.circuit.actions()))
        single = job.precision == "single"
        self._data_type = CUDA_C_32F if single else CUDA_C_64F
        self._amplitude: NDArray[Any] = np.empty(1, np.complex64 if single else np.complex128)
        width = job.circuit.num_qubits
        config = self._make("ConfigureStateVectorSingleDevice", self._data_type, width, width, 0, 0)
        self._state = self._make("StateVectorCreateSingleProcess", config, None, 0, None)

    def run(self, fusion: int) -> Trial:
        return self._trial(self._run_fused(self._gates, fusion))

    def one_by_one(self, count: int) -> Trial:
        self._run_fused(self._gates[:-count], 0)
        ms, _ = timed(self._apply_each, self._gates[-count:])
        return self._trial(ms)

    def close(self) -> None:
        self._call("StateVectorDestroy", self._state)

    def _trial(self, ms: float) -> Trial:
        return Trial(ms, [self._read(index) for index in self._indices])

    def _run_fused(self, gates: list[tuple[Any, ...]], fusion: int) -> float:
        # An updater keeps what it has fused, so each run gets a new one.
        item = byref(_ConfigItem(name=DENSE_FUSION_SIZE, value=fusion)) if fusion else None
        config = self._make("ConfigureSVUpdater", self._data_type, item, int(item is not None))
        updater = self._make("SVUpdaterCreate", config, None)
        for gate in gates:
            self._call("SVUpdaterEnqueueMatrix", updater, *gate)
        ms, _ = timed(self._simulate, updater)
        self._call("SVUpdaterDestroy", updater)
        return ms

    def _apply_each(self, gates: list[tuple[Any, ...]]) -> None:
        for gate in gates:
            self._call("ApplyMatrix", self._state, *gate)
        self._call("StateVectorSynchronize", self._state)

    def _simulate(self, updater: c_void_p) -> None:
        self._call("StateVectorSetZeroState", self._state)
        self._call("SVUpdaterApply", updater, self._state, None, 0)
        self._call("StateVectorSynchronize", self._state)

    def _read(self, index: int) -> complex:
        out = (c_void_p(self._amplitude.ctypes.data), self._data_type)
        self._call("StateVectorGetState", self._state, *out, c_int64(index), c_int64(index + 1), 1)
        self._call("StateVectorSynchronize", self._state)
        return complex(self._amplitude[0])

    def _make(self, function: str, *args: object) -> c_void_p:
        handle = c_void_p()
        self._call(function, byref(handle), *args)
        return handle

    def _call(self, function: str, *args: object) -> None:
        status = getattr(self._library, f"custatevecEx{function}")(*args)
        if status != 0:
            raise RuntimeError(f"custatevecEx{function} failed with status {status}")


@contextmanager
def runner(job: Job) -> Iterator[Runner]:
    with closing(_Simulation(job)) as simulation:
        yield simulation.run


def one_by_one(job: Job, count: int) -> Trial:
    """Times the last gates of the job's circuit, with a call for each and one wait for all."""
    with closing(_Simulation(job)) as simulation:
        return simulation.one_by_one(count)
