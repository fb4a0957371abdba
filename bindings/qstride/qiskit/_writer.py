"""The walk over a Qiskit circuit. What it does not know, it takes by its matrix or definition."""

import re
from collections import ChainMap
from collections.abc import Mapping, Sequence
from functools import lru_cache, singledispatch
from typing import Any, NamedTuple

from qiskit.circuit import (
    AnnotatedOperation,
    Clbit,
    ControlledGate,
    ControlModifier,
    Parameter,
    QuantumCircuit,
)
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.exceptions import QiskitError

from qstride._core import Circuit, InputError, gates
from qstride._limits import MAX_MATRIX_QUBITS, MAX_OPS
from qstride.qiskit._angles import NeedsValuesError, angle, is_symbolic

# Qiskit's standard gates that are rows of the gate table, by name and by class.
STANDARD = {
    name: gate
    for name, gate in get_standard_gate_name_mapping().items()
    if name in {row.name for row in gates()} | {"global_phase"}
}
_STANDARD_CLASSES = {gate.base_class: (name, gate.num_qubits) for name, gate in STANDARD.items()}
_MULTI_CONTROLLED = ("mcx", "mcphase")  # Any control at 0 changes the name.
_LABEL = re.compile(r"[^`\x00-\x1f\x7f]+")
_OUR_PLACE = re.compile(r"^ops\[\d+\][^:]*: ")


@lru_cache(maxsize=1024)
def _bits(state: int, count: int) -> tuple[int, ...]:
    return tuple(state >> bit & 1 for bit in range(count))


@lru_cache(maxsize=1024)
def _is_controlled(kind: type) -> bool:
    return issubclass(kind, ControlledGate)


@lru_cache(maxsize=1024)
def _is_label(name: str) -> bool:
    """No rule can have any other name."""
    return _LABEL.fullmatch(name) is not None


def _controlled_standard(operation: Any, width: int) -> tuple[str, tuple[int, ...]] | None:
    """If it is only a standard gate under controls: that gate's name, and their values."""
    kind: Any = type(operation)
    if _is_controlled(kind):
        base, control = operation.base_gate, operation
    elif kind is AnnotatedOperation and list(map(type, operation.modifiers)) == [ControlModifier]:
        base, control = operation.base_op, operation.modifiers[0]
    else:
        return None
    row = _STANDARD_CLASSES.get(getattr(base, "base_class", None))
    if row is None or control.num_ctrl_qubits != width - row[1]:  # With ancillas, or many targets.
        return None
    if isinstance(base, ControlledGate) and base.ctrl_state != 2**base.num_ctrl_qubits - 1:
        return None  # Its class does not say that its own controls are open.
    return row[0], _bits(control.ctrl_state, width - row[1])


class Site(NamedTuple):
    """Where an operation acts, in our numbers, and the modifiers of those around it."""

    qubits: Sequence[int]
    clbits: Sequence[int] = ()
    scope: Mapping[Clbit, int] = {}  # The bits that its expressions may read.
    controls: tuple[int, ...] = ()
    values: tuple[int, ...] = ()
    inverse: bool = False

    def controlled(self, count: int, state: int) -> "Site":
        """With its first qubits as controls, which must hold the bits of `state`."""
        qubits, clbits, scope, controls, values, inverse = self
        controls += tuple(qubits[:count])
        return Site(qubits[count:], clbits, scope, controls, values + _bits(state, count), inverse)

    def check_plain(self) -> None:
        if self.controls or self.inverse:
            raise InputError("it is not unitary, so it cannot be controlled or inverted")


class Writer:
    """Builds one of our circuits. With `for_noise`, it keeps what only a noise model sees."""

    def __init__(self, source: QuantumCircuit, names: Sequence[str], for_noise: bool) -> None:
        self.out = Circuit(max(source.num_qubits, 1), source.num_clbits)
        self.for_noise = for_noise
        self.symbols: dict[Parameter, str] = {}
        self.variables: dict[Any, str] = {}
        self.used: set[int] = set()  # The other qubits are still in state 0.
        self.measured: set[int] = set()
        self.gate_labels: set[str] = set()  # On gates that Aer runs whole.
        self.writes_clbits = False
        self.has_channels = False
        self.saves: list[tuple[Any, Sequence[int], Circuit]] | None = None
        for parameter, name in zip(source.parameters, names, strict=True):
            self.symbols[parameter] = f"`{name}`"
            self.out.add_parameter(name)

    def block(self, circuit: QuantumCircuit, site: Site) -> None:
        # A definition may leave out ancillas that it does not need.
        if circuit.num_qubits > len(site.qubits) or circuit.num_clbits > len(site.clbits):
            raise InputError("its definition has more qubits or bits than it has")
        wires = dict(zip(circuit.qubits, site.qubits, strict=False))
        scope: Mapping[Clbit, int] = dict(zip(circuit.clbits, site.clbits, strict=False))
        if site.scope:
            scope = ChainMap(scope, site.scope)  # type: ignore[arg-type]
        _, _, _, controls, values, inverse = site
        our_controls, our_values = controls or None, values or None
        is_plain = not (controls or inverse)
        labelled = self.for_noise and is_plain
        out, symbols, use = self.out, self.symbols, self.used.update
        if circuit.global_phase != 0:
            self.rotation(circuit.global_phase, site)

        data = circuit.data
        for index, item in enumerate(reversed(data) if inverse else data):
            name, qubits = item.name, [wires[qubit] for qubit in item.qubits]
            first = len(out) if labelled else 0
            try:
                # The first three cases are short cuts for what most circuits consist of.
                if name in STANDARD and item.is_standard_gate() and not inverse:
                    params = [p if type(p) is float else angle(p, symbols) for p in item.params]
                    out.append(name, qubits, params, our_controls, our_values)
                    use(qubits)
                elif name == "unitary" and (matrix := item.matrix) is not None:
                    self.matrix(matrix, Site(qubits, (), scope, controls, values, inverse))
                elif (parts := _controlled_standard(operation := item.operation, len(qubits))) and (
                    not inverse or parts[0] == "x"
                ):
                    base, bits = parts
                    params = [p if type(p) is float else angle(p, symbols) for p in item.params]
                    gate_controls, targets = (*controls, *qubits[: len(bits)]), qubits[len(bits) :]
                    gate_values = values + bits if 0 in values or 0 in bits else None
                    if base == "u" and len(params) == 4:  # The fourth is cu's phase.
                        out.append("gphase", (), [params.pop()], gate_controls, gate_values)
                    out.append(base, targets, params, gate_controls, gate_values)
                    use(targets)
                    if name == "annotated":  # Noise may reach its controls.
                        use(gate_controls)
                    elif labelled:
                        self.label(name, qubits, first)
                else:
                    clbits = [scope[clbit] for clbit in item.clbits]
                    own = Site(qubits, clbits, scope, controls, values, inverse)
                    if write(operation, self, own) and labelled:
                        self.label(name, qubits, first)
            except InputError as error:
                index = len(data) - 1 - index if inverse else index
                cause = _OUR_PLACE.sub("", str(error))
                raise type(error)(f"data[{index}] ({name}): {cause}") from None
            if labelled and item.label and not item.is_control_flow():
                is_whole = item.is_standard_gate() or name in ("unitary", *_MULTI_CONTROLLED)
                if self.label(item.label, qubits, first) and is_whole:
                    self.gate_labels.add(item.label)

    def label(self, name: str, qubits: Sequence[int], first: int) -> bool:
        if not (qubits and _is_label(name)):
            return False
        self.out.label(name, qubits, len(self.out) - first)
        self.used.update(qubits)
        return True

    def gate(self, name: str, params: Sequence[Any], site: Site) -> None:
        """For a site that is not inverted, or a gate that is its own inverse."""
        angles = params and [p if type(p) is float else angle(p, self.symbols) for p in params]
        self.out.append(
            name, site.qubits, angles, site.controls, site.values if 0 in site.values else None
        )
        self.used.update(site.qubits)

    def rotation(self, value: Any, site: Site, pauli: str = "") -> None:
        """exp(-i value P / 2) on the site's qubits, or without a Pauli string, exp(i value)."""
        theta = angle(-value if site.inverse else value, self.symbols)
        if pauli:
            self.out.pauli_rot(
                theta, pauli, site.qubits, controls=site.controls, control_values=site.values
            )
            self.used.update(site.qubits)
        else:
            self.out.append("gphase", (), (theta,), site.controls, site.values)

    def matrix(self, matrix: Any, site: Site) -> None:
        matrix = matrix.conj().T if site.inverse else matrix
        if site.controls:
            self.out.unitary(
                matrix, site.qubits, controls=site.controls, control_values=site.values
            )
        else:
            self.out.unitary(matrix, site.qubits)
        self.used.update(site.qubits)

    def check_room(self, repeats: int, ops: int) -> None:
        if repeats * max(ops, 1) > MAX_OPS:
            raise InputError(
                f"its {repeats:,} repeats make more than the {MAX_OPS:,} ops that a circuit holds"
            )


@singledispatch
def write(operation: Any, writer: Writer, site: Site) -> bool:
    """Adds an operation. Returns whether a noise model must be told its name."""
    if getattr(operation, "base_class", None) in _STANDARD_CLASSES:
        if site.inverse:
            return write(operation.inverse(), writer, site._replace(inverse=False))
        writer.gate(operation.name, operation.params, site)
        return False
    has_matrix = hasattr(operation, "__array__") and 0 < len(site.qubits) <= MAX_MATRIX_QUBITS
    if has_matrix and not is_symbolic(operation):
        writer.matrix(operation.to_matrix(), site)
        return True
    return write_definition(operation, writer, site)


def write_definition(operation: Any, writer: Writer, site: Site) -> bool:
    try:
        definition = getattr(operation, "definition", None)
    except (TypeError, QiskitError):
        if is_symbolic(operation):
            raise NeedsValuesError from None
        raise
    if definition is None:
        if hasattr(operation, "__array__") and is_symbolic(operation):
            raise NeedsValuesError
        raise InputError(
            f"the operation {operation.name!r} is not supported: it has no definition, and no "
            f"matrix on up to {MAX_MATRIX_QUBITS} qubits; give it one, or take it out"
        )
    writer.block(definition, site._replace(scope={}))
    return True
