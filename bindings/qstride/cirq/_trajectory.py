"""One run of a circuit with its state kept, as Cirq's `simulate` gives it.

Gates gather in a circuit, which runs when an outcome depends on the state. The outcome is then
applied to the state's array, and the next circuit starts from that.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cirq
import numpy as np
from cirq.sim.state_vector_simulation_state import _BufferedStateVector
from numpy.typing import NDArray

import qstride as qs
from qstride._limits import MAX_ITERATIONS
from qstride._seeds import draw_seed
from qstride.cirq._inputs import Start, values_of
from qstride.cirq._walker import Matrices, Walker

_MOST_COPIED_QUBITS = 10  # Up to here a copy costs less than DLPack's protocol.


def _normalised(vector: NDArray[Any]) -> NDArray[Any]:
    """In place."""
    parts = vector.view(vector.real.dtype)
    norm = float(qs.tensor.reduce(parts, unary="abs2", threads=1)) ** 0.5
    if abs(norm - 1) > np.finfo(parts.dtype).eps:
        parts *= 1 / norm
    return vector


class Trajectory(Walker):
    def __init__(
        self,
        engine: qs.Simulator,
        qubits: Sequence[cirq.Qid],
        resolver: cirq.ParamResolver,
        start: Start,
        rng: np.random.Generator,
    ) -> None:
        super().__init__(qubits, resolver)
        self._engine = engine
        self._values = resolver
        self._rng = rng
        self._data = cirq.ClassicalDataDictionaryStore()
        self._iterations = 0
        # The state is `_state`, or else `_vector`; then `_collapses`; then the gates of `circuit`.
        self._state: qs.State | None = None
        self._vector = start.vector
        self._collapses: dict[int, int] = {}
        self._shot: NDArray[np.uint8] | None = None  # Of `_state`, for all its measurements.
        self._is_planned = False
        start.prepare(self.circuit)

    def follow(self, circuit: qs.Circuit) -> None:
        """Takes all its gates from a circuit that keeps its plan for other values."""
        self.circuit, self._is_planned = circuit, True

    def state(self) -> qs.State:
        if self._state is None or len(self.circuit) or self._collapses:
            circuit, params = self.circuit, None
            if circuit.parameters:
                params = values_of(circuit, [self._values])[0]
                if not self._is_planned:
                    circuit, params = circuit.bind(params), None
            vector = self._vector if self._state is None else self._array()
            self._state = self._engine.state(circuit, params, initial_state=vector)
            self._vector = self._shot = None
            self.circuit = qs.Circuit(circuit.num_qubits)
        return self._state

    def _array(self) -> NDArray[Any]:
        """The state before the gates that wait. It may be the State's own memory."""
        assert self._state is not None
        is_shared = (
            len(self.wires) > _MOST_COPIED_QUBITS
            and self._state.device == "cpu"
            and qs.num_ranks() == 1  # Ranks may shard it.
        )
        array = np.from_dlpack(self._state) if is_shared else None
        if array is None or not array.flags.writeable:
            array = self._state.numpy()
        if self._collapses:
            tensor: NDArray[Any] = array.reshape((2,) * len(self.wires))
            kept = (*(self._collapses.get(wire, slice(None)) for wire in self.wires.values()), ...)
            part = tensor[kept] / np.linalg.norm(tensor[kept])
            array = np.zeros(array.shape, array.dtype)
            array.reshape(tensor.shape)[kept] = part
            self._collapses = {}
        self._state, self._vector, self._shot = None, array, None
        return array

    def _tensor(self) -> NDArray[Any]:
        if len(self.circuit) or self._state is None:
            self.state()
        width, array = len(self.wires), self._array()
        return array.reshape((2,) * width) if width else array[:1].reshape(())

    def snapshot(self, is_last: bool = False) -> cirq.StateVectorSimulationState:
        # Its own constructor would copy the state.
        state = cirq.StateVectorSimulationState.__new__(cirq.StateVectorSimulationState)
        cirq.SimulationState.__init__(
            state,
            state=_BufferedStateVector(self._tensor()),
            prng=self._rng,
            qubits=tuple(self.wires),
            classical_data=self._data if is_last else self._data.copy(),
        )
        return state

    def result(self) -> cirq.StateVectorTrialResult:
        state = self.snapshot(is_last=True)
        has_records = self._data.records or self._data.channel_records
        log = state.log_of_measurement_results if has_records else {}
        bits = {key: np.array(value, np.uint8) for key, value in log.items()}
        result = cirq.StateVectorTrialResult(self._values, bits, state)
        # Before Cirq 1.8 this is a cached property, which would normalise a copy of the state.
        vars(result)["final_state_vector"] = _normalised(state.target_tensor.reshape(-1))
        return result

    def _draw(self, weights: NDArray[np.float64]) -> int:
        weights = np.maximum(weights, 0)
        return int(self._rng.choice(len(weights), p=weights / weights.sum()))

    def measure(self, op: cirq.Operation, gate: cirq.MeasurementGate) -> None:
        if self._shot is None or len(self.circuit):
            self._shot = self.state().sample(1, draw_seed(self._rng)).samples[0]
        wires = self.wires_of(op.qubits)
        bits = self._shot[wires].tolist()
        self._collapses.update(zip(wires, bits, strict=True))
        for places, matrix in gate.confusion_map.items():
            read = self._draw(matrix[cirq.big_endian_bits_to_int(bits[p] for p in places)])
            for shift, place in enumerate(reversed(places)):
                bits[place] = read >> shift & 1
        bits = [bit ^ bool(flip) for bit, flip in zip(bits, gate.full_invert_mask(), strict=True)]
        self._data.record_measurement(gate.mkey, bits, op.qubits)

    def channel(self, op: cirq.Operation, kraus: Matrices, key: cirq.MeasurementKey | None) -> None:
        effects = kraus.conj().transpose(0, 2, 1) @ kraus
        weights = effects[:, 0, 0].real
        identity = np.eye(kraus.shape[1])
        if np.abs(effects - weights[:, None, None] * identity).max() < 1e-14:
            drawn = self._draw(weights)  # A mixture of unitaries needs no look at the state.
            self.add_unitary(kraus[drawn] / np.sqrt(weights[drawn]), op)
        else:
            wires = self.wires_of(op.qubits)
            weights = np.einsum("kij,ji->k", effects, self.state().reduced(wires[::-1])).real
            drawn = self._draw(weights)
            tensor = self._tensor()
            matrix = (kraus[drawn] / np.sqrt(weights[drawn])).astype(tensor.dtype)
            axes = [len(self.wires) - 1 - wire for wire in wires]
            product = cirq.targeted_left_multiply(matrix.reshape((2, 2) * len(axes)), tensor, axes)
            self._vector = product.reshape(-1)
        if key is not None:
            self._data.record_channel_measurement(key, drawn)

    def _hold(self, conditions: Iterable[cirq.Condition]) -> bool:
        return all(condition.resolve(self._data) for condition in conditions)

    def _iterate(self, body: Callable[[], None]) -> None:
        self._iterations += 1
        if self._iterations > MAX_ITERATIONS:
            raise qs.InputError(f"the loops go beyond the limit of {MAX_ITERATIONS} iterations")
        body()

    def branch(self, conditions: Iterable[cirq.Condition], body: Callable[[], None]) -> None:
        if self._hold(conditions):
            body()

    def loop_while(self, conditions: Sequence[cirq.Condition], body: Callable[[], None]) -> None:
        while self._hold(conditions):
            self._iterate(body)

    def loop_until(self, condition: cirq.Condition, body: Callable[[], None]) -> None:
        self._iterate(body)
        while not self._hold([condition]):
            self._iterate(body)
