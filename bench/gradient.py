"""The energy of the `hea` ansatz with its derivative by every angle, beside the energy alone.

It fails if a derivative differs from the parameter shift's, or from a rival's. The rivals run on
the CPU, in double precision: Qulacs' backprop, and lightning.qubit's adjoint, which is called
directly so that PennyLane's own processing stays off the clock.
"""

import argparse
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import qstride as qs
from bench.options import job_parser
from bench.table import print_table
from bench.variational import TOLERANCE, Row, free_hea, heisenberg_ring, qulacs_problem

Terms = dict[str, float]
Differentiate = Callable[[Row], tuple[float, ArrayLike]]


def qulacs_gradient(circuit: qs.Circuit, terms: Terms) -> Differentiate:
    import qulacs

    theirs, observable = qulacs_problem(circuit, terms)
    state = qulacs.QuantumState(circuit.num_qubits)

    def differentiate(row: Row) -> tuple[float, ArrayLike]:
        for index, angle in enumerate((-row).tolist()):  # Its rotations turn the other way.
            theirs.set_parameter(index, angle)
        state.set_zero_state()
        theirs.update_quantum_state(state)
        energy = observable.get_expectation_value(state).real
        return energy, -np.array(theirs.backprop(observable))

    return differentiate


def pennylane_problem(circuit: qs.Circuit, terms: Terms) -> tuple[Callable[[Any], Any], Any]:
    """What makes the gates from their angles, and the observable."""
    import pennylane as qml

    gates = {"ry": qml.RY, "rz": qml.RZ, "cx": qml.CNOT}
    ops = circuit.to_dict()["ops"]

    def operations(values: Any) -> list[Any]:
        angles = iter(values)
        return [
            gates[op["gate"]](*(next(angles) for _ in op.get("params", [])), op["qubits"])
            for op in ops
        ]

    words = [qml.pauli.PauliWord({int(f[1:]): f[0] for f in pauli.split()}) for pauli in terms]
    return operations, qml.Hamiltonian(list(terms.values()), [word.operation() for word in words])


def lightning_gradient(circuit: qs.Circuit, terms: Terms) -> Differentiate:
    import pennylane as qml

    operations, observable = pennylane_problem(circuit, terms)
    device = qml.device("lightning.qubit", wires=circuit.num_qubits)
    config = qml.devices.ExecutionConfig(gradient_method="adjoint")
    tapes = {}

    def differentiate(row: Row) -> tuple[float, ArrayLike]:
        if (key := row.tobytes()) not in tapes:
            tapes[key] = qml.tape.QuantumScript(
                operations(row.tolist()),
                [qml.expval(observable)],
                trainable_params=list(range(len(row))),
            )
        (energy,), (derivatives,) = device.execute_and_compute_derivatives([tapes[key]], config)
        return float(energy), derivatives

    return differentiate


def lightning_training(circuit: qs.Circuit, terms: Terms) -> Callable[[Any], Any]:
    """The derivatives by a tensor of rows, through PennyLane's interface to PyTorch."""
    import pennylane as qml
    import torch

    operations, observable = pennylane_problem(circuit, terms)

    def energy(row: Any) -> Any:
        operations(row)
        return qml.expval(observable)

    device = qml.device("lightning.qubit", wires=circuit.num_qubits)
    node = qml.QNode(energy, device, diff_method="adjoint")

    def differentiate(rows: Any) -> Any:
        usual = torch.get_default_dtype()
        torch.set_default_dtype(torch.float64)  # PennyLane rounds the weights to that type.
        derivatives = torch.autograd.grad(sum(map(node, rows)), rows)[0].numpy()
        torch.set_default_dtype(usual)
        return derivatives

    return differentiate


RIVALS = {"qulacs": qulacs_gradient, "lightning": lightning_gradient}


def row_for(args: argparse.Namespace, qubits: int, precision: str) -> dict[str, object]:
    simulator = qs.Simulator(args.device, precision, threads=args.threads)
    circuit = free_hea(qubits)
    terms = json.loads(args.observable.read_text()) if args.observable else heisenberg_ring(qubits)
    row = np.random.default_rng(args.seed).uniform(-3, 3, len(circuit.parameters))
    clock = time.process_time if args.cpu_time else time.perf_counter

    def best_ms(repeats: int, work: Callable[[], object]) -> float:
        def once() -> float:
            start = clock()
            work()
            return 1e3 * (clock() - start)

        return min(once() for _ in range(repeats))

    def check(name: str, theirs: ArrayLike, ours: ArrayLike) -> None:
        error = np.abs(np.asarray(theirs) - np.asarray(ours)).max()
        if not error < TOLERANCE[precision]:
            raise SystemExit(f"the result differs from that of {name} by {error}")

    def rival_ms(name: str) -> float:
        differentiate = RIVALS[name](circuit, terms)
        energy, derivatives = differentiate(row)
        check(name, np.append(derivatives, energy), np.append(result.array, result.value))
        return best_ms(args.repeats, lambda: differentiate(row))

    simulator.expectation(free_hea(qubits), terms, row)  # Starts the device and the threads.
    first_ms = best_ms(1, lambda: simulator.gradient(circuit, terms, row))
    result = simulator.gradient(circuit, terms, row)
    middle = len(row) // 2
    shift = np.pi / 2 * (np.arange(len(row)) == middle)
    ahead, behind = simulator.expectation(circuit, terms, np.array([row + shift, row - shift]))
    check("the parameter shift", (ahead - behind) / 2, result.array[middle])
    energy_ms = best_ms(args.repeats, lambda: simulator.expectation(circuit, terms, row))
    ms = best_ms(args.repeats, lambda: simulator.gradient(circuit, terms, row))
    rivals = {name: rival_ms(name) for name in args.rivals}
    return {
        "qubits": qubits,
        "precision": precision,
        "angles": len(row),
        "energy ms": energy_ms,
        "with gradient": ms,
        "in energies": ms / energy_ms,
        "first call": first_ms,
        **rivals,
        "ratio": min(rivals.values()) / ms if rivals else None,
    }


def main() -> None:
    parser = job_parser(__doc__, [12, 16, 20])
    parser.add_argument("--rivals", nargs="+", choices=RIVALS, default=[], help="to run beside")
    parser.add_argument("--observable", type=Path, help="JSON, in place of a Heisenberg ring")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread of a busy machine")
    args = parser.parse_args()
    os.environ["QULACS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(args.threads)
    print_table(row_for(args, n, precision) for n in args.qubits for precision in args.precision)


if __name__ == "__main__":
    main()
