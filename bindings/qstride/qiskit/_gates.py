"""Modifiers, and the library's gates that run better whole than by their definitions."""

import math
from typing import Any

import numpy as np
from qiskit.circuit import (
    AnnotatedOperation,
    ControlledGate,
    ControlModifier,
    InverseModifier,
    library,
)
from qiskit.quantum_info import Clifford, PauliList, SparsePauliOp

from qstride._core import InputError
from qstride._limits import MAX_MATRIX_QUBITS
from qstride._paulis import commute
from qstride.qiskit._angles import NeedsValuesError, is_symbolic
from qstride.qiskit._writer import Site, Writer, write, write_definition

# A higher power of so narrow a gate is cheaper as one matrix than as repeats.
_MOST_REPEATS, _NARROW = 4, 5

write.register(library.QFTGate, write_definition)
write.register(library.PauliGate, write_definition)


def _has_symbolic_definition(base: Any) -> bool:
    """It may be stale: assigning parameters to a controlled gate does not reach it."""
    definition = getattr(base, "_definition", None)
    return definition is not None and definition.num_parameters > 0


@write.register(ControlledGate)
def _controlled(gate: Any, writer: Writer, site: Site) -> bool:
    base, inner = gate.base_gate, site.controlled(gate.num_ctrl_qubits, gate.ctrl_state)
    kind: Any = getattr(base, "base_class", None)
    if kind is library.UGate and len(gate.params) == 4:  # The fourth is cu's phase.
        writer.rotation(gate.params[3], inner)
        write(library.UGate(*gate.params[:3]), writer, inner)
    elif base is None or _has_symbolic_definition(base):
        write_definition(gate, writer, site)
    elif isinstance(gate, library.MCMTGate):
        for target in inner.qubits:
            write(base, writer, inner._replace(qubits=[target]))
    elif len(inner.qubits) == base.num_qubits:
        write(base, writer, inner)
    else:  # It has ancillas.
        write_definition(gate, writer, site)
    return True


@write.register(AnnotatedOperation)
def _annotated(operation: Any, writer: Writer, site: Site) -> bool:
    """Controls commute with powers, so they are taken off first, from the outermost."""
    base, powers = operation.base_op, list[Any]()
    for modifier in reversed(operation.modifiers):
        if isinstance(modifier, ControlModifier):
            site = site.controlled(modifier.num_ctrl_qubits, modifier.ctrl_state)
        else:
            powers.insert(0, modifier)
    writer.used.update(site.controls)  # Noise may reach them.
    exponents = [-1 if isinstance(each, InverseModifier) else each.power for each in powers]
    is_whole, power = all(float(each).is_integer() for each in exponents), math.prod(exponents)
    is_high = abs(power) > _MOST_REPEATS and base.num_qubits <= _NARROW and not is_symbolic(base)
    if is_whole and not (is_high and base.num_qubits):
        site = site._replace(inverse=site.inverse != (power < 0))
        first = len(writer.out)
        for repeat in range(int(abs(power))):
            write(base, writer, site)
            if repeat == 0:
                writer.check_room(int(abs(power)), len(writer.out) - first)
    elif is_symbolic(base):
        raise NeedsValuesError
    elif base.num_qubits > MAX_MATRIX_QUBITS:
        raise InputError(
            f"a fractional power takes a gate on up to {MAX_MATRIX_QUBITS} qubits, but "
            f"{base.name!r} is on {base.num_qubits}"
        )
    else:
        matrix = AnnotatedOperation(base, powers).to_matrix().data
        if base.num_qubits:
            writer.matrix(matrix, site)
        else:
            writer.rotation(np.angle(matrix[0, 0]), site)
    return False


@write.register(library.UnitaryGate)
def _unitary(gate: Any, writer: Writer, site: Site) -> bool:
    writer.matrix(gate.to_matrix(), site)
    return False


@write.register(Clifford)
def _clifford(clifford: Any, writer: Writer, site: Site) -> bool:
    writer.block(clifford.to_circuit(), site)
    return True


@write.register(library.DiagonalGate)
def _diagonal(gate: Any, writer: Writer, site: Site) -> bool:
    """A wide one is cut into parts, each controlled by one value of the high qubits."""
    low, high = site.qubits[:MAX_MATRIX_QUBITS], site.qubits[MAX_MATRIX_QUBITS:]
    entries = np.array(gate.params, complex).reshape(-1, 1 << len(low))
    for value, part in enumerate(entries.conj() if site.inverse else entries):
        own = site._replace(qubits=[*high, *low]).controlled(len(high), value)
        writer.out.diagonal(part, low, controls=own.controls, control_values=own.values)
    writer.used.update(site.qubits)
    return True


@write.register(library.PermutationGate)
def _permutation(gate: Any, writer: Writer, site: Site) -> bool:
    """Place i receives what was at pattern[i]."""
    pattern = (np.argsort(gate.pattern) if site.inverse else gate.pattern).tolist()
    for start in range(len(pattern)):
        place = start
        while pattern[place] != start:
            source, pattern[place] = pattern[place], place
            writer.gate("swap", (), site._replace(qubits=[site.qubits[place], site.qubits[source]]))
            place = source
        pattern[place] = place
    return True


@write.register(library.WeightedSumGate)
def _weighted_sum(gate: Any, writer: Writer, site: Site) -> bool:
    """It has no definition. Each 1 in a weight increments the sum from that bit up."""
    terms, total = site.qubits[: gate.num_state_qubits], site.qubits[gate.num_state_qubits :]
    steps = [
        [term, *total[low:top], total[top]]
        for term, weight in zip(terms, gate.params, strict=True)
        for low in range(len(total))
        if int(weight) >> low & 1
        for top in reversed(range(low, len(total)))
    ]
    for qubits in reversed(steps) if site.inverse else steps:
        writer.gate("x", (), site._replace(qubits=qubits).controlled(len(qubits) - 1, -1))
    return True


def _rotate(operator: SparsePauliOp, time: Any, writer: Writer, site: Site) -> None:
    """exp(-i time H), for terms that commute."""
    for letters, places, weight in operator.to_sparse_list():
        own = site._replace(qubits=[site.qubits[place] for place in places])
        writer.rotation(time * (float(weight.real) * (2 if letters else -1)), own, letters)


@write.register(library.PauliEvolutionGate)
def _evolution(gate: Any, writer: Writer, site: Site) -> bool:
    """Exact, as in quantum_info. Its definition is only an approximation."""
    parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
    operator = SparsePauliOp.sum(
        [
            part if isinstance(part, SparsePauliOp) else SparsePauliOp.from_sparse_observable(part)
            for part in parts
        ]
    )
    if commute(operator.to_sparse_list()):
        _rotate(operator, gate.time, writer, site)
        return True
    places = np.flatnonzero((operator.paulis.x | operator.paulis.z).any(axis=0)).tolist()
    if len(places) > MAX_MATRIX_QUBITS:
        raise InputError(
            f"its terms do not commute on {len(places)} qubits, but the exact evolution takes at "
            f"most {MAX_MATRIX_QUBITS}; for its product formula, run "
            "circuit.decompose('PauliEvolution')"
        )
    if is_symbolic(gate):
        raise NeedsValuesError
    paulis = PauliList.from_symplectic(operator.paulis.z[:, places], operator.paulis.x[:, places])
    narrow = SparsePauliOp(paulis, operator.coeffs)
    energies, states = np.linalg.eigh(narrow.to_matrix())
    matrix = (states * np.exp(-1j * float(gate.time) * energies)) @ states.conj().T
    writer.matrix(matrix, site._replace(qubits=[site.qubits[place] for place in places]))
    return True


def _product_rotation(gate: Any, writer: Writer, site: Site) -> bool:
    _rotate(SparsePauliOp(gate.pauli(), 0.5), gate.params[0], writer, site)
    return True


if hasattr(library, "PauliProductRotationGate"):  # Older versions of Qiskit lack it.
    write.register(library.PauliProductRotationGate, _product_rotation)
