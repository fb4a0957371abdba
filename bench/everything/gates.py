"""Gates on a state that is kept: one at a time, with 20 controls, and on 10 qubits."""

import random
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

import qstride as qs
from bench.everything.programs import in_cpp
from bench.everything.race import Contender, Race, SelfTimed, Setting, installed, near
from bench.everything.workloads import transpiled
from bench.rivals import Job, custatevec

Op = dict[str, Any]

# OpenBLAS's threads spin for 0.1 s after a product, and would take cores from the next row.
BLAS_SPIN_SECONDS = 0.15


def one_by_one(setting: Setting, task: str, width: int, ops: list[Op], passes: float) -> Race:
    """Each op is a call on a dense state. In all they must move so many copies of it."""
    simulator, start = setting.simulator, transpiled(width)
    clock = time.process_time if setting.args.cpu_time else time.perf_counter
    indices = [1, 2**width // 3, *(2**width - 1 - 2**q for q in (0, 1, 2)), 2**width - 1]

    def circuit_of(listed: list[Op]) -> qs.Circuit:
        return qs.Circuit.from_dict({"num_qubits": width, "ops": listed})

    def loop(prepare: Callable[[], Any], apply: Any, gates: list[Any], read: Any) -> SelfTimed:
        def run() -> tuple[float, Any]:
            state, on_gpu, begin = prepare(), setting.on_gpu, clock()
            for gate in gates:
                apply(state, gate)
            if on_gpu:
                _ = state.timing_ms  # It waits for the card.
            return 1e3 * (clock() - begin), read(state)

        return SelfTimed(run)

    whole = circuit_of(start.to_dict()["ops"] + ops)
    rivals: dict[str, Contender] = {}
    if setting.on_gpu:
        if library := setting.args.custatevec:
            job = Job(whole, setting.precision, setting.args.threads, indices, library)
            rivals["custatevec"] = SelfTimed(partial(custatevec.one_by_one, job, len(ops)))
    elif installed("qulacs"):
        import qulacs

        from bench.rivals.qulacs import translate

        def loaded() -> Any:
            state = qulacs.QuantumState(width)
            state.load(simulator.state(start).numpy())
            return state

        rivals["qulacs"] = loop(
            loaded,
            lambda state, gate: gate.update_quantum_state(state),
            list(map(translate, ops, circuit_of(ops).actions())),
            lambda state: [state.get_amplitude(index) for index in indices],
        )
    expected = simulator.state(whole).amplitudes(indices)
    ours = {
        "Python": loop(
            lambda: simulator.state(start),
            lambda state, gate: state.apply(gate),
            [circuit_of([op]) for op in ops],
            lambda state: state.amplitudes(indices),
        ),
        **in_cpp(setting, "apply", whole, len(ops), *indices),
    }
    is_right = near(expected, setting.tolerance * abs(expected).max())
    floor = ("copies", setting.copies(width, passes)) if passes else None
    size = f"{len(ops)} on {width} qubits"
    return Race(task, size, len(ops) << width, ours, is_right, rivals, floor)


def lone(setting: Setting) -> Iterator[Race]:
    rng, width, ops = random.Random(1), setting.qubits(), list[Op]()
    for _ in range(250 if setting.size == "small" else 10):
        a, b, c, d, e = rng.sample(range(width), 5)
        ops += [{"gate": "h", "qubits": [a]}, {"gate": "cx", "qubits": [b, c]}]
        ops += [
            {"gate": name, "qubits": [q], "params": [0.7]} for name, q in (("rx", d), ("rz", e))
        ]
    yield one_by_one(setting, "apply, a gate a call", width, ops, 0.75 * len(ops))

    width, ops = setting.qubits(cpu=21), []
    for target in range(5):
        controls = [q for q in range(width) if q != target][-20:]
        ops.append({"gate": "ry", "qubits": [target], "params": [0.7], "controls": controls})
    yield one_by_one(setting, "apply, up to 20 controls", width, ops, 0)


def unitaries(setting: Setting) -> Iterator[Race]:
    width, (library, xp) = setting.qubits(10, 19, 26), setting.arrays
    span = 6 if setting.size == "small" else 10
    qubits = random.Random(1).sample(range(width), span)
    phases = np.exp(7j * np.random.default_rng(1).random((2, 2**span)))
    matrix = np.fft.fft(np.fft.fft(np.diag(phases[0]), norm="ortho") * phases[1], norm="ortho")

    def checked() -> int:
        return int(np.allclose(matrix @ matrix.conj().T, np.eye(2**span), atol=1e-4))

    for task, given in ("check", matrix), ("mend, from complex64", matrix.astype(np.complex64)):
        if setting.size not in ("small", "large"):  # No matrix may be larger.
            break

        def mended(given: Any = given) -> int:
            wide = given.astype(complex)
            return len([1.5 * wide - 0.5 * wide @ (wide.conj().T @ wide)])

        def ours(given: Any = given) -> int:
            return len(qs.Circuit(width).unitary(given, qubits))

        theirs = checked if given is matrix else mended
        time.sleep(BLAS_SPIN_SECONDS)
        yield Race(task, f"{span} qubits", 1, {"Python": ours}, near(1), {"NumPy": theirs})

    # The first call must match the product on one column. Later ones go on from its state.
    state = setting.simulator.state(transpiled(width))
    circuit = qs.Circuit(width).unitary(matrix, qubits)
    column = [sum((p >> k & 1) << q for k, q in enumerate(qubits)) for p in range(2**span)]
    expected = matrix @ state.amplitudes(column)
    falling = sorted(qubits, reverse=True)
    gaps = [2 ** (above - below - 1) for above, below in pairwise([width, *falling, -1])]
    shape = [extent for gap in gaps for extent in (gap, 2)][:-1]
    axes = [2 * falling.index(q) + 1 for q in reversed(qubits)] + list(range(0, len(shape), 2))
    tensor = xp.from_dlpack(setting.simulator.state(transpiled(width))).reshape(shape)

    def product() -> Any:
        """It leaves the axes in another order, as qstride may."""
        columns = tensor.transpose(axes).reshape(2**span, -1)
        return setting.on_host((xp.asarray(matrix, tensor.dtype) @ columns)[:, 0])

    time.sleep(BLAS_SPIN_SECONDS)
    yield Race(
        "apply",
        f"{span} of {width} qubits",
        2**width,
        {"Python": lambda: state.apply(circuit).amplitudes(column)},
        near(expected, setting.tolerance * abs(expected).max()),
        {library: product},
    )
