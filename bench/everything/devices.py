"""A device's noise: its calibration file, runs under it, and undoing its readout errors."""

import json
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import qstride as qs
from bench.density import in_aer_ops
from bench.everything.programs import command_race, written
from bench.everything.race import Contender, Race, Setting, installed, near
from bench.everything.workloads import transpiled

DATE = "2024-01-01T00:00:00Z"
ONE_QUBIT_GATES = [("rz", 0.0, 0.0), ("sx", 3e-4, 32.0)]  # Each with its error and its ns.


def calibration(width: int) -> dict[str, Any]:
    """Of a line of qubits, in IBM's format."""
    rng = random.Random(1)

    def figures(**values: tuple[float, str]) -> list[dict[str, Any]]:
        return [
            {"name": name, "value": value * rng.uniform(0.8, 1.2), "unit": unit, "date": DATE}
            for name, (value, unit) in values.items()
        ]

    def gate(name: str, qubits: list[int], error: float, ns: float) -> dict[str, Any]:
        parameters = figures(gate_error=(error, ""), gate_length=(ns, "ns"))
        return {"gate": name, "qubits": qubits, "parameters": parameters}

    misread = {"prob_meas0_prep1": (0.03, ""), "prob_meas1_prep0": (0.01, "")}
    gates = [gate(name, [q], *cost) for q in range(width) for name, *cost in ONE_QUBIT_GATES]
    for q in range(width - 1):
        gates += [gate("cz", pair, 5e-3, 80) for pair in ([q, q + 1], [q + 1, q])]
    return {
        "backend_name": "line",
        "backend_version": "1.0.0",
        "last_update_date": DATE,
        "general": [],
        "qubits": [figures(T1=(200, "us"), T2=(150, "us"), **misread) for _ in range(width)],
        "gates": gates,
    }


def aer_model(text: str) -> Any:
    from qiskit_aer.backends.backendproperties import AerBackendProperties
    from qiskit_aer.noise import NoiseModel

    return NoiseModel.from_backend_properties(AerBackendProperties.from_dict(json.loads(text)))


def aer_counts(setting: Setting, circuit: qs.Circuit, text: str, shots: int) -> Contender:
    from qiskit_aer import AerSimulator

    aer = AerSimulator(
        noise_model=aer_model(text),
        precision=setting.precision,
        max_parallel_threads=setting.args.threads,
    )
    theirs = in_aer_ops(circuit)
    return lambda: aer.run(theirs, shots=shots, seed_simulator=1).result().get_counts()


def calibrated(setting: Setting) -> Iterator[Race]:
    with_aer, file = installed("qiskit_aer") and not setting.on_gpu, setting.folder / "props.json"
    qubits = setting.count(5, 127)
    file.write_text(json.dumps(calibration(qubits)))

    def has_every_qubit(model: Any) -> bool:
        if isinstance(model, qs.NoiseModel):
            return qs.Mitigator.from_noise(model, [qubits - 1]).slogdet()[1] < 0
        return len(model.noise_qubits) == qubits

    yield Race(
        "read a calibration",
        f"{qubits} qubits",
        qubits,
        {"Python": partial(qs.NoiseModel.load, file)},
        has_every_qubit,
        {"aer": lambda: aer_model(file.read_text())} if with_aer else {},
    )

    width = 6 if setting.size == "small" else 13 if setting.on_gpu else 9
    shots, simulator = setting.count(2000, 10_000), setting.simulator
    file.write_text(text := json.dumps(calibration(width)))
    circuit, model = transpiled(width).measure_all(), qs.NoiseModel.load(file)
    ideal = simulator.state(circuit).probabilities()

    def likelihoods(counts: dict[str, int]) -> Any:
        """Of each shot in the noiseless state. Noise lowers their mean."""
        return np.repeat(ideal[[int(bits, 2) for bits in counts]], list(counts.values()))

    exact = likelihoods(simulator.run(circuit, 10**6, 2, noise=model, method="density").counts)
    is_near = near(exact.mean(), 4 * exact.std() * (1 / shots + 1e-6) ** 0.5)
    if is_near(ideal @ ideal):
        raise RuntimeError("the check would not tell these shots from noiseless ones")
    race = Race(
        "run under it",
        f"{shots} shots of {width} qubits",
        shots,
        {"Python": lambda: simulator.run(circuit, shots, 1, noise=model).counts},
        lambda counts: is_near(likelihoods(counts).mean()),
        {"aer": aer_counts(setting, circuit, text, shots)} if with_aer else {},
    )
    yield race
    options = ["--noise", file, "--shots", shots, "--seed", 1]
    circuit_file = written(setting, circuit)
    yield command_race(setting, race, circuit_file, lambda report: report["counts"], *options)


def mitigation(setting: Setting) -> Iterator[Race]:
    bits, rng = setting.qubits(3, 13, 13), np.random.default_rng(2)
    rates = rng.uniform(0.01, 0.05, (2, bits))
    labels = [f"{index:0{bits}b}" for index in range(2**bits)]
    counts = dict(zip(labels, rng.integers(1, 50, 2**bits).tolist(), strict=True))

    def theirs() -> dict[str, float]:
        values = np.zeros(2**bits)
        values[[int(label, 2) for label in counts]] = list(counts.values())
        values /= values.sum()
        for up, down in rates.T:  # Each round undoes the lowest bit and moves it to the top.
            values = np.linalg.inv([[1 - up, down], [up, 1 - down]]) @ values.reshape(-1, 2).T
        return {f"{index:0{bits}b}": p for index, p in enumerate(values.ravel().tolist())}

    is_near = near(list(theirs().values()), 1e-12)
    yield Race(
        "readout mitigation",
        f"{bits} bits",
        bits << bits,
        {"Python": lambda: qs.Mitigator.from_rates(*rates).probabilities(counts)},
        lambda answer: is_near([answer[label] for label in labels]),
        {"NumPy": theirs},
    )
