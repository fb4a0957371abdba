"""The same circuit written in two ways, which should cost about the same."""

import argparse
import functools
import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import qstride as qs
from bench.accuracy import amplitude_error, spread_indices
from bench.options import job_parser
from bench.table import print_table
from bench.timing import median_simulate_ms


def expand_rzz(circuit: qs.Circuit, theta: float, a: int, b: int) -> None:
    circuit.cx(a, b).rz(theta, b).cx(a, b)


def expand_cp(circuit: qs.Circuit, theta: float, a: int, b: int) -> None:
    circuit.p(theta / 2, a).cx(a, b).p(-theta / 2, b).cx(a, b).p(theta / 2, b)


def expand_u(circuit: qs.Circuit, theta: float, phi: float, lam: float, q: int) -> None:
    circuit.rz(lam, q).sx(q).rz(theta + math.pi, q).sx(q).rz(phi + math.pi, q)
    circuit.gphase((phi + lam + math.pi) / 2)


def respell(circuit: qs.Circuit, gate: str, expand: Callable[..., None]) -> qs.Circuit:
    other = qs.Circuit(circuit.num_qubits)
    for op in circuit.to_dict()["ops"]:
        add = functools.partial(expand, other) if op["gate"] == gate else getattr(other, op["gate"])
        add(*op.get("params", []), *op["qubits"])
    return other


def add_block(circuit: qs.Circuit, pair: list[int], angles: list[Any]) -> qs.Circuit:
    """A general two-qubit gate: four layers of u, with a cx between each two."""
    for layer, (first, second) in enumerate(angles):
        if layer > 0:
            circuit.cx(pair[0], pair[1])
        circuit.u(first[0], first[1], first[2], pair[0]).u(second[0], second[1], second[2], pair[1])
    return circuit


def quantum_volume(qubits: int, seed: int) -> tuple[qs.Circuit, qs.Circuit]:
    """Random blocks on the pairs of the qv family: as matrices, and as u and cx."""
    rng, cpu = random.Random(seed), qs.Simulator("cpu")
    matrices, gates = qs.Circuit(qubits), qs.Circuit(qubits)
    for op in qs.family("qv", qubits, seed).to_dict()["ops"]:
        angles = np.reshape([rng.uniform(-3, 3) for _ in range(24)], (4, 2, 3)).tolist()
        add_block(gates, op["qubits"], angles)
        # On half of two Bell pairs, a gate leaves its own matrix, halved, as the state.
        bells = qs.Circuit(4).h(0).h(1).cx(0, 2).cx(1, 3)
        matrix = 2 * cpu.state(add_block(bells, [2, 3], angles)).numpy().reshape(4, 4)
        matrices.unitary(matrix, op["qubits"])
    return matrices, gates


def pairs(qubits: int, seed: int) -> Iterator[tuple[str, qs.Circuit, qs.Circuit]]:
    for family, gate, spelling, expand in (
        ("qaoa", "rzz", "cx rz cx", expand_rzz),
        ("ising", "rzz", "cx rz cx", expand_rzz),
        ("qft", "cp", "cx and p", expand_cp),
    ):
        circuit = qs.family(family, qubits, seed)
        yield f"{family}: {gate} as {spelling}", circuit, respell(circuit, gate, expand)
    matrices, gates = quantum_volume(qubits, seed)
    yield "qv: unitary as u and cx", matrices, gates
    yield "qv: unitary as rz sx rz sx rz and cx", matrices, respell(gates, "u", expand_u)


def rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    for precision, qubits in itertools.product(args.precision, args.qubits):
        simulator = qs.Simulator(args.device, precision, threads=args.threads)
        indices = spread_indices(qubits)
        for name, *circuits in pairs(qubits, args.seed):
            plain, expanded = (median_simulate_ms(args.repeats, simulator, c) for c in circuits)
            expected, found = (simulator.state(c).amplitudes(indices) for c in circuits)
            yield {
                "precision": precision,
                "qubits": qubits,
                "circuit": name,
                "plain ms": plain,
                "expanded ms": expanded,
                "ratio": expanded / plain,
                "passes": " / ".join(str(simulator.plan(c).passes) for c in circuits),
                "amplitude error": amplitude_error(found, expected, qubits),
            }


def main() -> None:
    print_table(rows(job_parser(__doc__, qubits=[28]).parse_args()))


if __name__ == "__main__":
    main()
