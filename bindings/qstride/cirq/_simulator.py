"""The methods of `cirq.Simulator`."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, Literal

import cirq
import numpy as np
from numpy.typing import DTypeLike, NDArray

import qstride as qs
from qstride._core import _finally_measured
from qstride._seeds import draw_seed, unseeded
from qstride.cirq._inputs import (
    Start,
    moments_of,
    qubits_of,
    resolvers_of,
    terms_of,
    values_of,
    without_unseen,
)
from qstride.cirq._program import Needs, Program
from qstride.cirq._trajectory import Trajectory
from qstride.cirq._walker import NeedsValues, NotUnitary, Walker

Resolvers = Sequence[cirq.ParamResolver]


class Simulator(
    cirq.SimulatesSamples,  # type: ignore[misc]
    cirq.SimulatesAmplitudes,  # type: ignore[misc]
    cirq.SimulatesFinalState[cirq.StateVectorTrialResult],  # type: ignore[misc]
    cirq.SimulatesExpectationValues,  # type: ignore[misc]
):
    """Runs Cirq's circuits on qstride, and returns Cirq's results."""

    def __init__(
        self,
        *,
        dtype: DTypeLike = np.complex128,
        noise: cirq.NOISE_MODEL_LIKE = None,
        seed: cirq.RANDOM_STATE_OR_SEED_LIKE = None,
        split_untangled_states: bool = True,
        device: Literal["auto", "cpu", "gpu"] = "auto",
        threads: int = 0,
        method: Literal["auto", "statevector", "density", "trajectories"] = "auto",
        trajectories: int = 1024,
        max_repeats: int = 256,
    ) -> None:
        """The first four are Cirq's, but `split_untangled_states` has no effect.

        `method` is that of samples and expectation values, and `trajectories` the number that an
        expectation value may average. In a run, a shot may measure a key that stands in a loop
        `max_repeats` times.
        """
        self._dtype = np.dtype(dtype)
        if self._dtype not in (np.complex64, np.complex128):
            raise qs.InputError(f"dtype must be complex64 or complex128, not {self._dtype}")
        if max_repeats < 1:
            raise qs.InputError(f"max_repeats must be at least 1, not {max_repeats}")
        is_single = self._dtype == np.complex64
        self._engine = qs.Simulator(device, "single" if is_single else "double", threads=threads)
        model = cirq.NoiseModel.from_noise_model_like(noise)
        self._noise = None if model is cirq.NO_NOISE else model
        source: Any = seed
        if hasattr(source, "randint"):  # A RandomState, or the module np.random.
            source = source.randint(2**31, size=4)
        self._rng = None if source is None else np.random.default_rng(source)
        self._method = method
        self._trajectories = trajectories
        self._max_repeats = max_repeats

    @property
    def noise(self) -> cirq.NoiseModel:
        return cirq.NO_NOISE if self._noise is None else self._noise

    def run_sweep_iter(
        self, program: cirq.AbstractCircuit, params: cirq.Sweepable, repetitions: int = 1
    ) -> Iterator[cirq.Result]:
        qubits = qubits_of(program, cirq.QubitOrder.DEFAULT)
        for made, resolvers in self._batches(program, qubits, params, None):
            if not made.keys:
                raise qs.InputError("Circuit has no measurements to sample.")
            circuit, rows = _with_rows(made.circuit, resolvers)
            shots: Any = self._engine.run(
                circuit, repetitions, draw_seed(self._rng), rows, method=self._method
            )
            for resolver, own in zip(resolvers, [shots] if rows is None else shots, strict=True):
                yield cirq.ResultDict(params=resolver, records=made.records(own.samples))

    def _run(
        self, circuit: cirq.AbstractCircuit, param_resolver: cirq.ParamResolver, repetitions: int
    ) -> dict[str, NDArray[Any]]:
        return dict(self.run(circuit, param_resolver, repetitions).records)

    def simulate_expectation_values_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        observables: cirq.PauliSumLike | list[cirq.PauliSumLike],
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
        permit_terminal_measurements: bool = False,
    ) -> Iterator[list[float]]:
        """Each value is the mean over the outcomes of measurements and channels."""
        qubits = qubits_of(program, qubit_order)
        start = Start.of(initial_state, len(qubits))
        listed = observables if isinstance(observables, list) else [observables]
        for made, resolvers in self._batches(program, qubits, params, start):
            refused = made.keys and not permit_terminal_measurements
            if refused and program.are_any_measurements_terminal():
                raise qs.InputError(
                    "the circuit has terminal measurements, which change expectation values; "
                    "to allow them, set permit_terminal_measurements=True"
                )
            measured = set(_finally_measured(made.circuit)) if made.keys else ()
            circuit, rows = _with_rows(made.circuit, resolvers)
            values = self._engine.expectation(
                circuit,
                [terms_of(observable, made.wires, measured) for observable in listed],
                rows,
                method=self._method,
                shots=self._trajectories,
                seed=draw_seed(self._rng),
                initial_state=start.vector_for(circuit),
            )
            yield from np.reshape(values, (len(resolvers), len(listed))).tolist()

    def simulate(
        self,
        program: cirq.AbstractCircuit,
        param_resolver: cirq.ParamResolverOrSimilarType = None,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> cirq.StateVectorTrialResult:
        return self._lone(program, param_resolver, qubit_order, initial_state).result()

    def simulate_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> Iterator[cirq.StateVectorTrialResult]:
        return map(Trajectory.result, self._finished(program, params, qubit_order, initial_state))

    def compute_amplitudes(
        self,
        program: cirq.AbstractCircuit,
        bitstrings: Sequence[int],
        param_resolver: cirq.ParamResolverOrSimilarType = None,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
    ) -> Sequence[complex]:
        _check_flat(bitstrings)
        return _amplitudes(self._lone(program, param_resolver, qubit_order, None), bitstrings)

    def compute_amplitudes_sweep_iter(
        self,
        program: cirq.AbstractCircuit,
        bitstrings: Sequence[int],
        params: cirq.Sweepable,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
    ) -> Iterator[Sequence[complex]]:
        _check_flat(bitstrings)
        for run in self._finished(program, params, qubit_order, None):
            yield _amplitudes(run, bitstrings)

    def simulate_moment_steps(
        self,
        circuit: cirq.AbstractCircuit,
        param_resolver: cirq.ParamResolverOrSimilarType = None,
        qubit_order: cirq.QubitOrderOrList = cirq.QubitOrder.DEFAULT,
        initial_state: Any = None,
    ) -> Iterator[cirq.SparseSimulatorStep]:
        """The state after each moment, or the initial one if there is none."""
        qubits = qubits_of(circuit, qubit_order)
        resolver = cirq.ParamResolver(param_resolver)
        run = self._trajectory(qubits, resolver, Start.of(initial_state, len(qubits)))
        for ops in moments_of(circuit, qubits, self._noise, resolver) if len(circuit) else [()]:
            run.walk(ops)
            yield cirq.SparseSimulatorStep(run.snapshot(), self._dtype.type)

    def _trajectory(
        self, qubits: Sequence[cirq.Qid], resolver: cirq.ParamResolver, start: Start
    ) -> Trajectory:
        return Trajectory(self._engine, qubits, resolver, start, self._rng or unseeded())

    def _batches(
        self,
        circuit: cirq.AbstractCircuit,
        qubits: Sequence[cirq.Qid],
        params: cirq.Sweepable,
        start: Start | None,
    ) -> Iterator[tuple[Program, Resolvers]]:
        """One program for all resolvers, or else one for each. No `start` means only records."""

        def convert(resolver: cirq.ParamResolver | None) -> Program:
            ops = list(chain.from_iterable(moments_of(circuit, qubits, self._noise, resolver)))
            if start is None:
                ops = without_unseen(ops, len(qubits))
            needs = Needs()
            while True:
                made = Program(qubits, resolver, self._max_repeats, needs)
                (start or Start()).prepare(made.circuit)
                made.walk(ops)
                if made.needs == needs:
                    return made
                needs = made.needs

        resolvers = resolvers_of(params)
        try:
            shared = convert(None) if len(resolvers) > 1 and self._noise is None else None
        except NeedsValues:
            shared = None
        if shared is not None:
            yield shared, resolvers
        else:
            yield from ((convert(resolver), [resolver]) for resolver in resolvers)

    def _lone(
        self,
        circuit: cirq.AbstractCircuit,
        values: cirq.ParamResolverOrSimilarType,
        order: cirq.QubitOrderOrList,
        initial_state: Any,
    ) -> Trajectory:
        """Cirq makes a sweep of a lone call, which takes a small circuit a tenth longer."""
        qubits = qubits_of(circuit, order)
        resolver = cirq.ParamResolver(values)
        return self._walked(circuit, qubits, resolver, Start.of(initial_state, len(qubits)))

    def _walked(
        self,
        circuit: cirq.AbstractCircuit,
        qubits: Sequence[cirq.Qid],
        resolver: cirq.ParamResolver,
        start: Start,
    ) -> Trajectory:
        run = self._trajectory(qubits, resolver, start)
        run.walk(chain.from_iterable(moments_of(circuit, qubits, self._noise, resolver)))
        return run

    def _finished(
        self,
        circuit: cirq.AbstractCircuit,
        params: cirq.Sweepable,
        order: cirq.QubitOrderOrList,
        initial_state: Any,
    ) -> Iterator[Trajectory]:
        """A trajectory for each resolver. A unitary circuit is converted and planned once."""
        qubits = qubits_of(circuit, order)
        start = Start.of(initial_state, len(qubits))
        resolvers = resolvers_of(params)
        shared = None
        if len(resolvers) > 1 and self._noise is None:
            shared = Walker(qubits, None)
            start.prepare(shared.circuit)
            try:
                shared.walk(circuit.all_operations())
            except (NeedsValues, NotUnitary):
                shared = None
        for resolver in resolvers:
            if shared is None:
                run = self._walked(circuit, qubits, resolver, start)
            else:
                run = self._trajectory(qubits, resolver, start)
                run.follow(shared.circuit)
            yield run


def _amplitudes(run: Trajectory, bitstrings: Sequence[int]) -> list[complex]:
    amplitudes: list[complex] = run.state().amplitudes(bitstrings).tolist()
    return amplitudes


def _check_flat(bitstrings: Sequence[int]) -> None:
    if isinstance(bitstrings, np.ndarray) and bitstrings.ndim != 1:
        raise qs.InputError(f"bitstrings must be 1-dimensional, not {np.shape(bitstrings)}")


def _with_rows(
    circuit: qs.Circuit, resolvers: Resolvers
) -> tuple[qs.Circuit, NDArray[np.float64] | None]:
    """A lone row is bound, since numbers fuse better than symbols."""
    if len(resolvers) > 1:
        return circuit, values_of(circuit, resolvers)
    return circuit.bind(values_of(circuit, resolvers)[0]) if circuit.parameters else circuit, None
