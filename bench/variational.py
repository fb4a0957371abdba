"""The energy of the `hea` ansatz, with every angle free, for many rows of values.

It fails if a row differs from the circuit that is bound first. With --qulacs, beside a loop over
Qulacs' parametric circuit, likewise.
"""

import argparse
import os
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import qstride as qs
from bench.options import job_parser
from bench.table import print_table
from bench.timing import timed

TOLERANCE = {"single": 1e-4, "double": 1e-11}
LOOPED_ROWS = 20

Row = NDArray[np.float64]


def free_hea(qubits: int) -> qs.Circuit:
    """Its parameters are t0, t1 and so on, in the order of its gates."""
    ops = qs.family("hea", qubits).to_dict()["ops"]
    for number, op in enumerate(op for op in ops if "params" in op):
        op["params"] = [f"t{number}"]
    return qs.Circuit.from_dict({"num_qubits": qubits, "ops": ops})


def heisenberg_ring(qubits: int) -> dict[str, float]:
    return {f"{p}{q} {p}{(q + 1) % qubits}": 1 + q / qubits for q in range(qubits) for p in "XYZ"}


def qulacs_observable(qubits: int, terms: dict[str, float]) -> Any:
    import qulacs

    observable = qulacs.Observable(qubits)
    for pauli, weight in terms.items():
        observable.add_operator(weight, " ".join(f"{f[0]} {f[1:]}" for f in pauli.split()))
    return observable


def qulacs_problem(circuit: qs.Circuit, terms: dict[str, float]) -> tuple[Any, Any]:
    """The same circuit and observable, as Qulacs takes them."""
    import qulacs

    theirs = qulacs.ParametricQuantumCircuit(circuit.num_qubits)
    for op in circuit.to_dict()["ops"]:
        if op["gate"] == "cx":
            theirs.add_CNOT_gate(*op["qubits"])
        else:
            getattr(theirs, f"add_parametric_{op['gate'].upper()}_gate")(*op["qubits"], 0)
    return theirs, qulacs_observable(circuit.num_qubits, terms)


def qulacs_energy(circuit: qs.Circuit, terms: dict[str, float]) -> Callable[[Row], float]:
    import qulacs

    theirs, observable = qulacs_problem(circuit, terms)
    state = qulacs.QuantumState(circuit.num_qubits)

    def energy(row: Row) -> float:
        for index, angle in enumerate((-row).tolist()):  # Its rotations turn the other way.
            theirs.set_parameter(index, angle)
        state.set_zero_state()
        theirs.update_quantum_state(state)
        return float(observable.get_expectation_value(state).real)

    return energy


def row_for(args: argparse.Namespace, qubits: int, precision: str) -> dict[str, object]:
    simulator = qs.Simulator(args.device, precision, threads=args.threads)
    circuit, terms = free_hea(qubits), heisenberg_ring(qubits)
    table = np.random.default_rng(args.seed).uniform(-3, 3, (args.rows, len(circuit.parameters)))
    clock = time.process_time if args.cpu_time else time.perf_counter

    def median_ms(work: Callable[[], object]) -> float:
        return 1e3 * statistics.median(timeit.Timer(work, timer=clock).repeat(args.repeats, 1))

    first_ms, energies = timed(simulator.expectation, circuit, terms, table)
    ms = median_ms(lambda: simulator.expectation(circuit, terms, table))
    some = np.linspace(0, args.rows - 1, min(args.rows, LOOPED_ROWS)).astype(int)

    def ms_a_row(energy: Callable[[Row], float]) -> float:
        error = np.abs([energy(table[i]) - energies[i] for i in some]).max()
        if not error < TOLERANCE[precision]:
            raise SystemExit(f"an energy of the batch differs from a loop's by {error}")
        return median_ms(lambda: [energy(table[i]) for i in some]) / len(some)

    rival = ms_a_row(qulacs_energy(circuit, terms)) if args.qulacs else None
    return {
        "qubits": qubits,
        "precision": precision,
        "rows": args.rows,
        "first ms": first_ms,
        "median ms": ms,
        "µs a row": 1e3 * ms / args.rows,
        "in a loop": 1e3 * ms_a_row(lambda row: simulator.expectation(circuit, terms, row)),
        "bound first": 1e3 * ms_a_row(lambda row: simulator.expectation(circuit.bind(row), terms)),
        "Qulacs": rival and 1e3 * rival,
        "ratio": rival and rival * args.rows / ms,
    }


def rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    return (row_for(args, n, precision) for n in args.qubits for precision in args.precision)


def main() -> None:
    parser = job_parser(__doc__, [12])
    parser.add_argument("--rows", type=int, default=10_000, help="of parameter values")
    parser.add_argument("--qulacs", action="store_true", help="needs qulacs")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    args = parser.parse_args()
    os.environ["QULACS_NUM_THREADS"] = str(args.threads)
    print_table(rows(args))


if __name__ == "__main__":
    main()
