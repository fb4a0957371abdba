"""Noisy circuits by trajectories: `hea` with a channel after each cx, and a chip beside Aer.

Each time is that of a whole run. Fails if an answer is wrong. `chip` needs qiskit-aer.
"""

import argparse
import math
import statistics
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import qstride as qs
from bench.options import job_parser
from bench.table import print_table
from bench.timing import timed

ERROR = 0.002
CHANNELS = {"depolarizing": ERROR * 4 / 3, "amplitude_damping": ERROR}

# Times in nanoseconds; for each gate, its length and its depolarizing error.
T1, T2, MISREAD = 150e3, 120e3, 0.02
CHIP_GATES = {"rz": (35, 3e-4), "sx": (35, 3e-4), "cx": (300, 8e-3)}

AER_SETTINGS: dict[str, dict[str, int]] = {
    "no fusion": {"fusion_enable": False},
    "fusion 2": {"fusion_threshold": 1, "fusion_max_qubit": 2},
    "fusion 3": {"fusion_threshold": 1, "fusion_max_qubit": 3},
    "shot branching": {"fusion_enable": False, "shot_branching_enable": True},
}


def with_channels(circuit: qs.Circuit, channel: str) -> qs.Circuit:
    ops = []
    for op in circuit.to_dict()["ops"]:
        ops.append(op)
        for qubit in op["qubits"] if op["gate"] == "cx" else []:
            ops.append({"gate": channel, "qubits": [qubit], "params": [CHANNELS[channel]]})
    return qs.Circuit.from_dict({"num_qubits": circuit.num_qubits, "ops": ops})


def ideal_weights(ideal: qs.State, samples: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The noiseless probability of each shot, as a multiple of the uniform one."""
    indices = samples @ (1 << np.arange(samples.shape[1]))
    weights: NDArray[np.float64] = abs(ideal.amplitudes(indices)) ** 2 * 2.0 ** samples.shape[1]
    return weights


def check_hea(simulator: qs.Simulator, plain: qs.Circuit, noisy: qs.Circuit, shots: Any) -> float:
    """Returns the cross-entropy fidelity of the shots, which those without an error must reach."""
    paulis = [f"{letter}{qubit}" for letter in "XZ" for qubit in (0, plain.num_qubits - 1)]
    ours, reference = (
        each.expectation(noisy, paulis, method="trajectories", shots=8, seed=1)
        for each in (simulator, qs.Simulator("cpu"))
    )
    if not np.allclose(ours, reference, rtol=0, atol=1e-5):
        raise SystemExit(f"the same trajectories give {ours} here and {reference} on the CPU")
    ideal = simulator.state(plain)
    scale = ideal_weights(ideal, ideal.sample(100_000, seed=1).samples).mean() - 1
    fidelities = (ideal_weights(ideal, shots) - 1) / scale
    faultless = (1 - ERROR) ** (len(noisy) - len(plain))
    if fidelities.mean() < faultless - 5 * fidelities.std() / math.sqrt(len(shots)):
        raise SystemExit(f"the fidelity is {fidelities.mean():.3f}, below {faultless:.3f}")
    return float(fidelities.mean())


def median_run(
    args: argparse.Namespace, simulator: qs.Simulator, circuit: qs.Circuit, shots: int, noise: Any
) -> tuple[float, qs.Result]:
    def run() -> qs.Result:
        return simulator.run(circuit, shots, args.seed, noise=noise, method="trajectories")

    runs = [timed(run) for _ in range(args.repeats)]
    return statistics.median(ms for ms, _ in runs), runs[0][1]


def hea_rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    for precision in args.precision:
        simulator = qs.Simulator(args.device, precision, threads=args.threads)
        simulator.run(qs.Circuit(1).h(0))
        for qubits in args.qubits:
            plain = qs.family("hea", qubits, args.seed)
            shots = args.shots or (10_000 if qubits <= 20 else 1000)
            for channel in CHANNELS:
                noisy = with_channels(plain, channel)
                ms, result = median_run(args, simulator, noisy, shots, None)
                yield {
                    "qubits": qubits,
                    "precision": precision,
                    "channel": channel,
                    "shots": shots,
                    "ms": ms,
                    "ms a shot": ms / shots,
                    "passes": result.passes,
                    "fidelity": check_hea(simulator, plain, noisy, result.samples),
                }


def chip_circuit(qubits: int, layers: int, seed: int) -> qs.Circuit:
    """Each layer is rz and sx on every qubit, then cx on the even and on the odd neighbours."""
    angles, circuit = np.random.default_rng(seed), qs.Circuit(qubits)
    for _ in range(layers):
        for qubit in range(qubits):
            circuit.rz(angles.normal(np.pi, 0.3), qubit).sx(qubit)
        for qubit in [*range(0, qubits - 1, 2), *range(1, qubits - 1, 2)]:
            circuit.cx(qubit, qubit + 1)
    return circuit


def chip_model() -> Any:
    from qiskit_aer import noise

    model = noise.NoiseModel(basis_gates=list(CHIP_GATES))
    for gate, (length, error) in CHIP_GATES.items():
        relaxation = noise.thermal_relaxation_error(T1, T2, length)
        if gate == "cx":
            relaxation = relaxation.expand(relaxation)
        depolarizing = noise.depolarizing_error(error, relaxation.num_qubits)
        model.add_all_qubit_quantum_error(depolarizing.compose(relaxation), gate)
    model.add_all_qubit_readout_error([[1 - MISREAD, MISREAD], [MISREAD, 1 - MISREAD]])
    return model


def aer_runner(args: argparse.Namespace, precision: str) -> Callable[..., tuple[float, Any]]:
    from qiskit import QuantumCircuit
    from qiskit_aer import AerSimulator

    def run(layers: int, shots: int, **settings: Any) -> tuple[float, Any]:
        """By Aer's own clock, which leaves out Python's conversions."""
        circuit = QuantumCircuit(args.chip_qubits)
        for op in chip_circuit(args.chip_qubits, layers, args.seed).to_dict()["ops"]:
            getattr(circuit, op["gate"])(*op.get("params", []), *op["qubits"])
        circuit.measure_all()
        simulator = AerSimulator(
            noise_model=chip_model(),
            precision=precision,
            max_parallel_threads=args.threads,
            **settings,
        )
        job = simulator.run(circuit, shots=shots, seed_simulator=1)
        return 1e3 * job.result().results[0].time_taken, job.result().get_counts()

    return run


def aer_times(args: argparse.Namespace, precision: str) -> Iterator[tuple[str, float, Any]]:
    """Runs a share of the shots, or of the layers of a density matrix, and scales the time up."""
    run, shots = aer_runner(args, precision), args.shots or 10_000
    some = max(round(shots * args.aer_share), 1)
    for name, settings in AER_SETTINGS.items():
        ms, counts = run(args.layers, some, method="statevector", **settings)
        # In Aer 0.18 the counts of shot branching stray from those of its own density matrix.
        yield name, ms * shots / some, None if "shot_branching_enable" in settings else counts
    layers = max(round(args.layers * args.aer_share), 1)
    yield "density", run(layers, shots, method="density_matrix")[0] * args.layers / layers, None


def chip_rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    plain = chip_circuit(args.chip_qubits, args.layers, args.seed)
    ideal = qs.Simulator("cpu").state(plain)
    measured = chip_circuit(args.chip_qubits, args.layers, args.seed).measure_all()
    model = qs.NoiseModel.from_dict(chip_model())
    for precision in args.precision:
        simulator = qs.Simulator("cpu", precision, threads=args.threads)
        ms, result = median_run(args, simulator, measured, args.shots or 10_000, model)
        ours = np.column_stack([result.samples, ideal_weights(ideal, result.samples)])
        for name, aer_ms, counts in aer_times(args, precision):
            if counts is not None:
                bits = np.array([[*map(int, key[::-1])] for key in counts], dtype=np.uint8)
                bits = bits.repeat(list(counts.values()), axis=0)
                theirs = np.column_stack([bits, ideal_weights(ideal, bits)])
                error = ours.std(axis=0) * math.sqrt(1 / len(ours) + 1 / len(theirs))
                if (apart := max(abs(ours.mean(axis=0) - theirs.mean(axis=0)) / error)) > 5:
                    raise SystemExit(f"the shots are {apart:.1f} deviations from Aer's")
            yield {
                "gates": len(plain),
                "precision": precision,
                "ms": ms,
                "Aer with": name,
                "Aer ms": aer_ms,
                "ratio": aer_ms / ms,
            }


def main() -> None:
    parser = job_parser(__doc__, [20, 26])
    add = parser.add_argument
    add("job", choices=["hea", "chip"], help="the chip always runs on the CPU")
    add("--shots", type=int, help="by default 10,000, or 1,000 of hea above 20 qubits")
    add("--chip-qubits", type=int, default=14, help="its width")
    add("--layers", type=int, default=20, help="its depth")
    add("--aer-share", type=float, default=1.0, help="how much of the job Aer runs")
    args = parser.parse_args()
    print_table(hea_rows(args) if args.job == "hea" else chip_rows(args))


if __name__ == "__main__":
    main()
