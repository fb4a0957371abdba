"""Walks Cirq's operations, and adds the unitary ones to a circuit of ours.

Cirq's first qubit is the most significant bit of an index, so it gets our highest wire. The gates
that the reader of Cirq's files knows go to that reader, as the fields that their JSON would have.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

import cirq
import numpy as np
import sympy
from cirq.protocols.json_serialization import CirqEncoder
from numpy.typing import NDArray

from qstride import Circuit, InputError
from qstride._core import _add_cirq_gate, _reads_cirq_gate
from qstride._limits import MAX_CHANNEL_QUBITS, MAX_MATRIX_QUBITS

Matrices = NDArray[np.complex128]
Controls = tuple[tuple[int, int], ...]  # Wires, each with the value that it must have.

_ARITHMETIC = {kind: f"sympy.{kind.__name__}" for kind in (sympy.Add, sympy.Mul, sympy.Pow)}
_PLAIN_OPERATIONS = (cirq.GateOperation, cirq.SingleQubitPauliStringGateOperation)
_SLOW_TO_GIVE_A_GATE = (cirq.ControlledOperation, cirq.PauliString)  # They make it anew.
_OWN_MATRICES = ("_unitary_", "_apply_unitary_", "_mixture_", "_kraus_", "_apply_channel_")

# Those that Cirq 1.7 or earlier lacks match nothing there.
_If, _While, _SetVariable = (getattr(cirq, name, ()) for name in ("If", "While", "SetVariable"))


class NeedsValues(Exception):
    """An operation has symbols that cannot stay symbols in our circuit."""


class NotUnitary(Exception):
    """A plain Walker has met a measurement, a channel or a condition."""


def refuse(op: cirq.Operation, reason: str) -> NoReturn:
    kind = type(op.untagged if op.gate is None else op.gate).__name__
    raise InputError(f"Cirq's {kind} on {', '.join(map(str, op.qubits)) or 'no qubits'} {reason}")


def encode(value: Any) -> object:
    """At least one level of what `cirq.to_json` would write. What is common takes a short cut."""
    kind = type(value)
    if kind in _ARITHMETIC:
        return _encode_formula(value)
    if kind is sympy.Symbol:
        return {"cirq_type": "sympy.Symbol", "name": value.name}
    if kind is cirq.DensePauliString:
        return {"pauli_mask": value.pauli_mask.tolist(), "coefficient": value.coefficient}
    if isinstance(value, complex):
        return {"cirq_type": "complex", "real": value.real, "imag": value.imag}
    return CirqEncoder().default(value)


@functools.lru_cache(maxsize=4096)
def _encode_formula(formula: Any) -> object:
    kind = type(formula)
    if kind in _ARITHMETIC:
        return {"cirq_type": _ARITHMETIC[kind], "args": list(map(_encode_formula, formula.args))}
    if kind is sympy.Symbol:
        return formula.name
    return float(formula) if kind is sympy.Float else CirqEncoder().default(formula)


@functools.lru_cache(maxsize=1024)
def _reader(kind: Any) -> tuple[str, bool] | None:
    """The name by which the reader knows a class, and whether its fields are only a power's."""
    # A user's class may have the name of one of Cirq's.
    if not kind.__module__.startswith(("cirq.", "cirq_google.")):
        return None
    name = cirq.json_cirq_type(kind)
    if not _reads_cirq_gate(name):
        return None
    return name, kind._json_dict_ is cirq.EigenGate._json_dict_


@functools.lru_cache(maxsize=256)
def _terms(is_product: bool, values: tuple[tuple[int, ...], ...]) -> list[list[tuple[int, int]]]:
    """Cases that exclude each other, each with the places of its controls and their values."""
    rows: Any = values
    if is_product:  # A control that takes either value is none.
        rows = itertools.product(*(each if len(each) < 2 else [None] for each in values))
    return [[(place, int(v)) for place, v in enumerate(row) if v is not None] for row in rows]


class Walker:
    """Without a resolver, it raises NeedsValues where an operation cannot keep its symbols."""

    def __init__(
        self, qubits: Sequence[cirq.Qid], resolver: cirq.ParamResolver | None, spare_wires: int = 0
    ) -> None:
        self.wires = {qubit: len(qubits) - 1 - place for place, qubit in enumerate(qubits)}
        self.circuit = Circuit(max(len(qubits) + spare_wires, 1))
        self.resolver = resolver
        self._known_matrices: dict[object, tuple[object, Matrices | None]] = {}

    def measure(self, op: cirq.Operation, gate: cirq.MeasurementGate) -> None:
        raise NotUnitary

    def channel(self, op: cirq.Operation, kraus: Matrices, key: cirq.MeasurementKey | None) -> None:
        raise NotUnitary

    def branch(self, conditions: Iterable[cirq.Condition], body: Callable[[], None]) -> None:
        raise NotUnitary

    def loop_while(self, conditions: Sequence[cirq.Condition], body: Callable[[], None]) -> None:
        raise NotUnitary

    def loop_until(self, condition: cirq.Condition, body: Callable[[], None]) -> None:
        raise NotUnitary

    def wires_of(self, qubits: Iterable[cirq.Qid]) -> list[int]:
        return [self.wires[qubit] for qubit in qubits]

    def add_unitary(self, matrix: Matrices, op: cirq.Operation, controls: Controls = ()) -> None:
        wires = list(map(self.wires.__getitem__, op.qubits[::-1]))
        if wires and not controls:
            self.circuit.unitary(matrix, wires)
            return
        options: dict[str, Any] = {
            "controls": [wire for wire, _ in controls],
            "control_values": [value for _, value in controls],
        }
        if wires:
            self.circuit.unitary(matrix, wires, **options)
        else:
            self.circuit.gphase(np.angle(matrix[0, 0]), **options)

    def walk(self, ops: Iterable[cirq.Operation], controls: Controls = ()) -> None:
        """Calls of Python's take most of a small circuit's time, so the common gates make few."""
        wires = self.wires
        op: Any
        for op in ops:
            if type(op) in _PLAIN_OPERATIONS:
                gate, qubits = op._gate, op._qubits
            else:
                gate, qubits = None if type(op) in _SLOW_TO_GIVE_A_GATE else op.gate, None
            kind = gate.__class__
            if kind is cirq.MatrixGate:
                if qubits and not controls:
                    self.circuit.unitary(gate._matrix, [wires[qubit] for qubit in qubits[::-1]])
                else:
                    self.add_unitary(gate._matrix, op, controls)
            elif (reader := _reader(kind)) is None:
                self._other(op, gate, controls)
            else:
                name, is_power = reader
                if is_power:
                    fields = {"exponent": gate._exponent, "global_shift": gate._global_shift}
                else:
                    fields = gate._json_dict_()
                self._read(op, qubits or tuple(op.qubits), name, fields, controls)

    def _read(
        self,
        op: cirq.Operation,
        qubits: tuple[cirq.Qid, ...],
        name: str,
        fields: Any,
        controls: Controls,
    ) -> None:
        try:
            _add_cirq_gate(self.circuit, name, fields, qubits, self.wires, controls, encode)
        except (InputError, TypeError) as error:
            if not cirq.is_parameterized(op):
                refuse(op, f"cannot be simulated: {error}")
            self._resolved(op, controls)

    def _other(self, op: cirq.Operation, gate: Any, controls: Controls) -> None:
        plain: Any = op.untagged
        if type(plain) is cirq.ControlledOperation:
            self._controlled(op, plain.sub_operation, plain.control_values, controls)
        elif type(plain) is cirq.PauliString:
            mask = [pauli._index + 1 for pauli in plain.values()]
            fields = {"pauli_mask": mask, "coefficient": plain.coefficient}
            self._read(plain, plain.qubits, "DensePauliString", fields, controls)
        elif type(gate) is cirq.ControlledGate:
            inner = gate.sub_gate.on(*op.qubits[gate.num_controls() :])
            self._controlled(op, inner, gate.control_values, controls)
        elif isinstance(gate, cirq.MeasurementGate):
            self.measure(op, gate)
        elif isinstance(gate, cirq.WaitGate):
            pass
        elif type(gate) is cirq.ParallelGate:
            self.walk(map(gate.sub_gate.on, op.qubits), controls)
        elif isinstance(plain, cirq.CircuitOperation):
            self._subcircuit(plain, controls)
        elif isinstance(plain, cirq.ClassicallyControlledOperation):
            inner = plain._sub_operation  # without_classical_controls() strips subcircuits too.
            self.branch(plain._conditions, lambda: self.walk([inner], controls))
        elif isinstance(plain, _If):
            self.branch(plain.conditions, lambda: self.walk([plain.sub_operation], controls))
        elif isinstance(plain, _While):
            self.loop_while(plain.conditions, lambda: self.walk([plain.sub_operation], controls))
        elif isinstance(plain, _SetVariable):
            refuse(op, "is not supported; use a sweep or a classical control")
        else:
            self._by_protocols(op, plain if gate is None else gate, controls)

    def _resolved(self, op: cirq.Operation, controls: Controls) -> None:
        if self.resolver is None:
            raise NeedsValues
        resolved = cirq.resolve_parameters(op, self.resolver)
        if cirq.is_parameterized(resolved):
            refuse(op, f"has symbols without a value: {sorted(cirq.parameter_names(resolved))}")
        self.walk([resolved], controls)

    def _controlled(
        self, op: cirq.Operation, inner: cirq.Operation, values: Any, controls: Controls
    ) -> None:
        is_known = _reader(inner.gate.__class__) or isinstance(
            inner.untagged, cirq.CircuitOperation
        )
        if not is_known and (cirq.is_parameterized(inner) or not cirq.has_unitary(inner)):
            return self._by_protocols(op, op, controls)
        qubits = op.qubits
        for term in _terms(type(values) is cirq.ProductOfSums, tuple(values)):
            more = [(self.wires[qubits[place]], value) for place, value in term]
            self.walk([inner], (*controls, *more))

    def _subcircuit(self, op: cirq.CircuitOperation, controls: Controls) -> None:
        if cirq.is_parameterized(op.repetitions):
            self._resolved(op, controls)
        elif (until := op._mapped_repeat_until) is None:
            self.walk(op.mapped_circuit().all_operations(), controls)
        else:
            body = op.replace(repeat_until=None).mapped_circuit()
            self.loop_until(until, lambda: self.walk(body.all_operations(), controls))

    def _by_protocols(self, op: cirq.Operation, subject: object, controls: Controls) -> None:
        """In the order in which Cirq tries them, since a decomposition may lose the phase."""
        if cirq.is_parameterized(op):
            return self._resolved(op, controls)
        matrices = self._matrices(op, subject)
        if matrices is None and (parts := cirq.decompose_once(op, None)) is not None:
            if {qubit for part in parts for qubit in part.qubits} <= set(op.qubits):
                return self.walk(parts, controls)
            if len(op.qubits) > MAX_MATRIX_QUBITS or not cirq.has_unitary(op):
                refuse(op, "decomposes with ancillas; make those qubits of the circuit")
            matrices = np.array([cirq.unitary(op)], complex)
        if matrices is None:
            refuse(
                op,
                f"is not supported: it needs a decomposition, a unitary on up to "
                f"{MAX_MATRIX_QUBITS} qubits, or Kraus operators on up to {MAX_CHANNEL_QUBITS}",
            )
        key = cirq.measurement_key_obj(subject, None)
        if len(matrices) == 1 and key is None:
            self.add_unitary(matrices[0], op, controls)
        elif controls:
            refuse(op, "is not unitary, so it cannot stand in a controlled subcircuit")
        else:
            self.channel(op, matrices, key)

    def _matrices(self, op: cirq.Operation, subject: object) -> Matrices | None:
        """Its unitary or its Kraus operators, if it gives them itself and they are small enough."""
        by_value = type(subject).__module__ == "cirq.ops.common_channels"
        name = subject if by_value else id(subject)
        if name not in self._known_matrices:
            width = len(op.qubits)
            found = None
            if any(hasattr(subject, method) for method in _OWN_MATRICES):
                if width <= MAX_CHANNEL_QUBITS:
                    found = cirq.kraus(op, None)
                if found is None and width <= MAX_MATRIX_QUBITS and cirq.has_unitary(op):
                    found = (cirq.unitary(op),)
            # The entry holds the subject, so that no other object gets its id.
            self._known_matrices[name] = (
                subject,
                None if found is None else np.array(found, complex),
            )
        return self._known_matrices[name][1]
