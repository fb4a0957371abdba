"""The arguments of Cirq's calls in our terms: qubits, values, initial states and observables."""

import functools
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import cirq
import numpy as np
from numpy.typing import NDArray

from qstride import Circuit, InputError
from qstride._paulis import Term, pauli_sum


@functools.lru_cache(maxsize=64)
def _is_variable(kind: type) -> bool:
    return issubclass(kind, getattr(cirq, "VariableQid", ()))


def qubits_of(circuit: cirq.AbstractCircuit, order: cirq.QubitOrderOrList) -> Sequence[cirq.Qid]:
    used = circuit.all_qubits()
    if any(map(_is_variable, set(map(type, used)))):
        raise InputError("Cirq's VariableQid is not supported; resolve the circuit first")
    qubits: Sequence[cirq.Qid]
    if order is cirq.QubitOrder.DEFAULT:
        qubits = sorted(used)
    else:
        qubits = cirq.QubitOrder.as_qubit_order(order).order_for(used)
    for qubit in qubits:
        if qubit.dimension != 2:
            raise InputError(f"{qubit!r} is a qudit, but only qubits are supported")
    return qubits


def resolvers_of(params: cirq.Sweepable) -> list[cirq.ParamResolver]:
    """Cirq's own way through a sweep costs a lone resolver as much as a small circuit does."""
    return [params] if isinstance(params, cirq.ParamResolver) else list(cirq.to_resolvers(params))


def values_of(circuit: Circuit, resolvers: Sequence[cirq.ParamResolver]) -> NDArray[np.float64]:
    """A row for each resolver, in the order of the circuit's parameters."""
    names = list(circuit.parameters)
    rows = [[_value_of(resolver, name) for name in names] for resolver in resolvers]
    return np.array(rows, float)


def _value_of(resolver: cirq.ParamResolver, name: str) -> float:
    value: Any = resolver.param_dict.get(name)
    if isinstance(value, float):
        return value
    value = resolver.value_of(name)
    try:
        number = complex(value)
    except TypeError:
        raise InputError(f"the circuit has the symbol {name!r}, which was given no value") from None
    if number.imag:
        raise InputError(f"the symbol {name!r} must be real, but is {number}")
    return number.real


class Start(NamedTuple):
    """An initial state. A basis state is a few gates, which leave idle qubits without memory."""

    basis_state: int = 0
    vector: NDArray[Any] | None = None

    @staticmethod
    def of(state: Any, width: int) -> "Start":
        if state is None:
            return Start()
        if isinstance(state, int | np.integer):
            if not 0 <= int(state) < 1 << width:
                raise InputError(f"initial_state must be from 0 to 2^{width} - 1, not {state}")
            return Start(int(state))
        if isinstance(state, cirq.SimulationStateBase):
            raise InputError("initial_state cannot be a SimulationState; give its vector")
        if not isinstance(state, np.ndarray) or state.size != 1 << width:
            state = cirq.to_valid_state_vector(state, width, dtype=np.complex128, atol=1e-4)
        return Start(vector=state.reshape(-1) if width else np.array([state.item(), 0]))

    def prepare(self, circuit: Circuit) -> None:
        for wire in range(self.basis_state.bit_length()):
            if self.basis_state >> wire & 1:
                circuit.x(wire)

    def vector_for(self, circuit: Circuit) -> NDArray[Any] | None:
        """With any spare wires at 0."""
        if self.vector is None or self.vector.size == 1 << circuit.num_qubits:
            return self.vector
        return np.pad(self.vector, (0, (1 << circuit.num_qubits) - self.vector.size))


def terms_of(
    observable: cirq.PauliSumLike, wires: Mapping[cirq.Qid, int], measured: Collection[int]
) -> dict[str, float]:
    """Our values are those before the final measurements, after which X and Y have the mean 0."""
    terms: list[Term] = []
    is_string = isinstance(observable, cirq.PauliString)
    strings: Any = [observable] if is_string else cirq.PauliSum.wrap(observable)
    for string in strings:
        weight = complex(string.coefficient)
        if abs(weight.imag) > 1e-4:
            raise InputError(f"the term {string} is not Hermitian: its coefficient must be real")
        if not wires.keys() >= string.keys():
            raise InputError(f"the term {string} has a qubit outside the circuit and qubit_order")
        letters, own = list(map(str, string.values())), [wires[qubit] for qubit in string]
        if all(
            letter == "Z" for letter, wire in zip(letters, own, strict=True) if wire in measured
        ):
            terms.append((letters, own, weight))
    return pauli_sum(terms)


def moments_of(
    circuit: cirq.AbstractCircuit,
    qubits: Sequence[cirq.Qid],
    noise: cirq.NoiseModel | None,
    resolver: cirq.ParamResolver | None,
) -> Iterable[Sequence[cirq.Operation]]:
    if noise is None:
        return [moment.operations for moment in circuit.moments]
    return _noisy_moments(circuit, sorted(qubits), noise, resolver)


def _noisy_moments(
    circuit: cirq.AbstractCircuit,
    system: Sequence[cirq.Qid],
    noise: cirq.NoiseModel,
    resolver: cirq.ParamResolver | None,
) -> Iterator[Sequence[cirq.Operation]]:
    """As in Cirq, a noise model sees one moment at a time, with its symbols resolved."""
    for moment in circuit:
        noisy = noise.noisy_moment(cirq.resolve_parameters(moment, resolver), system)
        ops = list(cirq.flatten_to_ops(noisy))
        if added := {qubit for op in ops for qubit in op.qubits}.difference(system):
            raise InputError(f"the noise model acts on {min(added)!r}, which the circuit lacks")
        yield ops


def without_unseen(ops: list[cirq.Operation], width: int) -> list[cirq.Operation]:
    """Drops the gates and channels that no measurement follows.

    They change no record, but a measurement before them would have to split the run.
    """
    seen: set[cirq.Qid] = set()
    kept = []
    end = len(ops)
    while end > 0 and len(seen) < width:
        end -= 1
        op = ops[end]
        if not seen.isdisjoint(op.qubits) or not _is_plain(op):
            seen.update(op.qubits)
            kept.append(op)
    return ops[:end] + kept[::-1]


def _is_plain(op: cirq.Operation) -> bool:
    return op.gate is not None and not cirq.is_measurement(op) and cirq.has_kraus(op)
