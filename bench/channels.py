"""Channel analysis beside qiskit.quantum_info and NumPy: one channel, a batch, and a whole device.

Each time is the least CPU time of several runs, so pin the process to one core.
"""

import argparse
import importlib
import importlib.util
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import qstride as qs
from bench.table import print_table

Work = Callable[[], Any]
Job = tuple[str, Work, Work, Callable[[int], Any]]
Numbers = NDArray[Any]

PAULIS = np.array([[[1, 0], [0, 1]], [[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
QISKIT_SAMPLE = 200  # It has no batches, so the time of a loop over this many is scaled up.

qi: Any = importlib.util.find_spec("qiskit") and importlib.import_module("qiskit.quantum_info")


def best_ms(work: Work, repeats: int) -> float:
    start = time.perf_counter()
    work()
    calls = max(1, int(0.005 / (time.perf_counter() - start)))
    times = []
    for _ in range(repeats):
        start = time.process_time()
        for _ in range(calls):
            work()
        times.append(time.process_time() - start)
    return 1e3 * min(times) / calls


def superoperators(kraus: Numbers) -> Numbers:
    """As one matrix product for each set, which is faster than einsum."""
    *batch, rank, d, _ = kraus.shape
    rows = kraus.reshape(-1, rank, d * d)
    products = (rows.conj().swapaxes(1, 2) @ rows).reshape(-1, d, d, d, d)
    return products.swapaxes(2, 3).reshape(*batch, d * d, d * d)


def transfer_matrices(matrices: Numbers, basis: Numbers, dual: Numbers) -> Any:
    if matrices.ndim == 2:
        return (basis @ matrices @ dual).real
    return np.einsum("pa,nab,bq->npq", basis, matrices, dual, optimize=True).real


def is_cptp(matrices: Numbers, d: int) -> Any:
    split = matrices.reshape(-1, d, d, d, d)
    least = np.linalg.eigvalsh(split.swapaxes(1, 4).reshape(-1, d * d, d * d))[:, 0]
    lost = abs(np.einsum("naacd->ncd", split) - np.eye(d)).max(axis=(1, 2))
    return (least > -1e-8) & (lost < 1e-8)


def jobs(qubits: int, shape: tuple[int, ...]) -> Iterator[Job]:
    d, rng = 2**qubits, np.random.default_rng(1)
    kraus = np.linalg.qr(rng.normal(size=(*shape, 4 * d, d, 2)) @ np.array([1, 1j]))[0]
    kraus = kraus.reshape(*shape, 4, d, d)
    ours, matrices = qs.Channel.from_kraus(kraus), superoperators(kraus)
    sets = [list(each) for each in kraus.reshape(-1, 4, d, d)[:QISKIT_SAMPLE]]
    theirs = [qi.SuperOp(qi.Kraus(each)) for each in sets] if qi else []
    strings = PAULIS
    for _ in range(qubits - 1):
        strings = np.array([np.kron(a, b) for a in PAULIS for b in strings])
    basis = strings.reshape(d * d, d * d)
    dual = basis.conj().T / d

    yield (
        "from Kraus",
        lambda: qs.Channel.from_kraus(kraus),
        lambda: superoperators(kraus),
        lambda i: qi.SuperOp(qi.Kraus(sets[i])),
    )
    yield (
        "Kraus to ln det",
        lambda: qs.Channel.from_kraus(kraus).slogdet()[1],
        lambda: np.linalg.slogdet(superoperators(kraus))[1],
        lambda i: np.linalg.slogdet(qi.SuperOp(qi.Kraus(sets[i])).data),
    )
    yield (
        "compose",
        lambda: ours @ ours,
        lambda: matrices @ matrices,
        lambda i: theirs[i] & theirs[i],
    )
    yield (
        "to PTM",
        ours.to_ptm,
        lambda: transfer_matrices(matrices, basis, dual),
        lambda i: qi.PTM(theirs[i]),
    )
    yield "CPTP check", ours.is_cptp, lambda: is_cptp(matrices, d), lambda i: theirs[i].is_cptp()
    yield (
        "average fidelity",
        ours.average_fidelity,
        lambda: (np.einsum("...aa", matrices).real / d + 1) / (d + 1),
        lambda i: qi.average_gate_fidelity(theirs[i]),
    )


def row(case: str, job: Job, count: int, repeats: int) -> dict[str, object]:
    name, ours, numpy, qiskit = job
    value = ours()
    value = value.to_superoperator() if isinstance(value, qs.Channel) else value
    np.testing.assert_allclose(np.ravel(value), np.ravel(numpy()), rtol=1e-6, atol=1e-12)
    sample, qiskit_ms = min(count, QISKIT_SAMPLE), None
    if qi:
        qiskit_ms = best_ms(lambda: [qiskit(i) for i in range(sample)], repeats) * count / sample
    times = {"qstride ms": best_ms(ours, repeats), "NumPy ms": best_ms(numpy, repeats)}
    return {"channels": case, "job": name, **times, "Qiskit ms": qiskit_ms}


def table_job(count: int) -> Job:
    gammas = np.linspace(0, 0.9, count)

    def numpy() -> Any:
        kraus = np.zeros((count, 2, 2, 2), complex)
        kraus[:, 0, 0, 0], kraus[:, 0, 1, 1], kraus[:, 1, 0, 1] = (
            1,
            (1 - gammas) ** 0.5,
            gammas**0.5,
        )
        return np.linalg.slogdet(superoperators(kraus))[1]

    def qiskit(i: int) -> Any:
        kraus = [np.diag([1, (1 - gammas[i]) ** 0.5]), np.diag([gammas[i] ** 0.5], 1)]
        return np.linalg.slogdet(qi.SuperOp(qi.Kraus(kraus)).data)

    return (
        "damping rate to ln det",
        lambda: qs.Channel.amplitude_damping(gammas).slogdet()[1],
        numpy,
        qiskit,
    )


def device_row(path: str, repeats: int) -> dict[str, object]:
    """Both start from a model that has been read. Qiskit's errors are those that Aer makes."""
    with warnings.catch_warnings(action="ignore"):
        model = qs.NoiseModel.load(path)
    ours = model.figures()
    qiskit_ms = None
    if qi and importlib.util.find_spec("qiskit_aer"):
        errors = [aer_error(rule) for rule in model.to_dict()["rules"] if rule["errors"]]

        def theirs() -> list[tuple[float, float]]:
            channels = [error.to_quantumchannel() for error in errors]
            return [(np.linalg.slogdet(c.data)[1], qi.average_gate_fidelity(c)) for c in channels]

        noisy = [(r["log_abs"], r["average_fidelity"]) for r in ours if r["unitarity"] < 1]
        np.testing.assert_allclose(noisy, theirs(), rtol=1e-9)
        qiskit_ms = best_ms(theirs, 1)
    times = {"qstride ms": best_ms(model.figures, repeats), "NumPy ms": None}
    return {
        "channels": f"{len(ours)} gates",
        "job": "ln det, fidelity",
        **times,
        "Qiskit ms": qiskit_ms,
    }


def aer_error(rule: dict[str, Any]) -> Any:
    noise = importlib.import_module("qiskit_aer.noise")
    width = len(rule["qubits"])
    total = noise.pauli_error([("I" * width, 1)])
    for error in rule["errors"]:
        if error["channel"] == "depolarizing":
            total = noise.depolarizing_error(*error["params"], width)
        else:
            total = total.compose(noise.thermal_relaxation_error(*error["params"]), error["on"])
    return total


def rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    for qubits, count in (1, 1), (args.qubits, 1), (1, args.batch), (2, args.batch // 10):
        for job in jobs(qubits, () if count == 1 else (count,)):
            yield row(f"{count} of {qubits} qubit{'s' * (qubits > 1)}", job, count, args.repeats)
    yield row(f"{args.batch} of 1 qubit", table_job(args.batch), args.batch, args.repeats)
    if args.calibration:
        yield device_row(args.calibration, args.repeats)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batch", type=int, default=10**5, help="channels of one qubit")
    parser.add_argument("--qubits", type=int, default=4, help="of the wide single channel")
    parser.add_argument("--calibration", help="an IBM calibration file")
    parser.add_argument("--repeats", type=int, default=7)
    print_table(rows(parser.parse_args()))


if __name__ == "__main__":
    main()
