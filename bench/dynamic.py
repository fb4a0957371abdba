"""Circuits that measure in the middle, on the CPU: a surface code beside Aer, and one branching.

Fails if the two simulators' distributions differ. Needs qiskit-aer and qiskit-qasm3-import, unless
--no-aer is given.
"""

import argparse
import os
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

import qstride as qs
from bench.table import print_table
from bench.timing import median_wall_ms, timed

# The distance-3 rotated code: the data qubits of each check, on a 3 x 3 grid.
X_CHECKS = [(1, 2), (0, 1, 3, 4), (4, 5, 7, 8), (6, 7)]
Z_CHECKS = [(0, 3), (1, 2, 4, 5), (3, 4, 6, 7), (5, 8)]


def surface_code(rounds: int, turn: float) -> qs.Circuit:
    """Each round starts by turning the data qubits by `turn` about X, a coherent error."""
    circuit = qs.Circuit(17)
    for number in range(rounds):
        for qubit in range(9 if turn else 0):
            circuit.rx(turn, qubit)
        for ancilla, check in enumerate(X_CHECKS, 9):
            circuit.h(ancilla)
            for qubit in check:
                circuit.cx(ancilla, qubit)
            circuit.h(ancilla)
        for ancilla, check in enumerate(Z_CHECKS, 13):
            for qubit in check:
                circuit.cx(qubit, ancilla)
        circuit.measure(range(9, 17), range(8 * number, 8 * number + 8)).reset(range(9, 17))
    return circuit.measure(range(9), range(8 * rounds, 8 * rounds + 9))


def run_aer(circuit: qs.Circuit, shots: int, threads: int) -> tuple[float, Mapping[str, int]]:
    """By Aer's own clock, which leaves out Python's conversions."""
    from qiskit import qasm3
    from qiskit_aer import AerSimulator

    simulator = AerSimulator(
        method="statevector",
        max_parallel_threads=threads,
        shot_branching_enable=True,
        shot_branching_sampling_enable=True,
    )
    result = simulator.run(qasm3.loads(circuit.to_qasm()), shots=shots, seed_simulator=1).result()
    return 1e3 * result.results[0].time_taken, result.get_counts()


def deviations(a: Mapping[str, int], b: Mapping[str, int]) -> float:
    """By how many standard deviations chi-squared exceeds its mean, for samples of one size."""
    both = Counter(a) + Counter(b)
    terms = [(a.get(bits, 0) - b.get(bits, 0)) ** 2 / count for bits, count in both.items()]
    return float((sum(terms) - len(terms)) / np.sqrt(2 * len(terms)))


def surface_rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    simulator = qs.Simulator("cpu", threads=args.threads)
    for turn in args.turn:
        circuit = surface_code(args.rounds, turn)
        runs = [timed(simulator.run, circuit, args.shots, 1) for _ in range(args.repeats)]
        ms, counts = statistics.median(ms for ms, _ in runs), runs[0][1].counts
        row: dict[str, object] = {"surface code, turn": turn, "outcomes": len(counts), "ms": ms}
        if args.aer:
            aer_ms, aer_counts = run_aer(circuit, args.shots, args.threads)
            if (apart := deviations(counts, aer_counts)) > 5:
                raise SystemExit(f"the distributions are {apart:.1f} deviations apart")
            row |= {"Aer ms": aer_ms, "ratio": aer_ms / ms, "deviations apart": apart}
        yield row


def branching_row(args: argparse.Namespace) -> dict[str, object]:
    simulator, ops = (
        qs.Simulator("cpu", threads=args.threads),
        qs.family("hea", 14).to_dict()["ops"],
    )
    middle = len(ops) // 2
    split = [*ops[:middle], {"gate": "measure", "qubits": [7], "clbits": [0]}, *ops[middle:]]
    plain_ms, split_ms = (
        median_wall_ms(7 * args.repeats, simulator.run, circuit.measure_all(), 1000)
        for circuit in (qs.Circuit.from_dict({"num_qubits": 14, "ops": o}) for o in (ops, split))
    )
    return {
        "hea, 14 qubits, 1000 shots: plain ms": plain_ms,
        "one measurement half way ms": split_ms,
        "ratio": split_ms / plain_ms,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--shots", type=int, default=100_000, help="of the surface code")
    add("--rounds", type=int, default=3, help="of its checks")
    add("--turn", type=float, nargs="+", default=[0.0], help="its coherent error, in radians")
    add("--aer", action=argparse.BooleanOptionalAction, default=True, help="run it on Aer, once")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)), help="of both simulators")
    add("--repeats", type=int, default=3, help="runs behind each median")
    args = parser.parse_args()
    print_table(surface_rows(args))
    print_table([branching_row(args)])


if __name__ == "__main__":
    main()
