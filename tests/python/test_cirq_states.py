"""qstride.cirq.Simulator against Cirq's own: states, amplitudes and expectation values."""

import pickle
import random

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_cirq import QUBITS, VALUES, A, B, C, T, U, cirq, dressed, gates, subcircuit, sympy

import qstride as qs
from qstride.cirq import Simulator

REFERENCE = cirq.Simulator(dtype=np.complex128, split_untangled_states=False)
SWEEP = cirq.Points("t", [0.37, 1, -2.5]) * cirq.Points("u", [-1.2, 0])
MIXED = [cirq.rx(1)(A), cirq.ry(2)(B), cirq.CX(A, C), cirq.rx(0.4)(C), cirq.CX(B, A)]
OBSERVABLES = [cirq.Z(A), 0.5 * cirq.X(A) * cirq.Y(C) - cirq.Z(B) + 2, cirq.Y(B)]


@pytest.fixture
def ours(device, precision):
    dtype = np.complex64 if precision == "single" else np.complex128
    return Simulator(device=device, dtype=dtype, seed=1)


def final(simulator, *args, **options):
    return simulator.simulate(*args, **options).final_state_vector


def density_matrix(circuit):
    return cirq.DensityMatrixSimulator(dtype=np.complex128).simulate(circuit).final_density_matrix


def assert_same_state(circuit, *args, **options):
    wanted = final(REFERENCE, circuit, *args, **options)
    assert_allclose(final(Simulator(), circuit, *args, **options), wanted, atol=1e-10)


def test_the_first_qubit_is_the_most_significant(ours):
    circuit = cirq.Circuit(cirq.X(A), cirq.I(B), cirq.I(C))
    assert final(ours, circuit).argmax() == 4
    assert final(ours, circuit, qubit_order=[C, B, A]).argmax() == 1
    assert ours.compute_amplitudes(circuit, (4, 1)) == [1, 0]
    assert ours.run(circuit + cirq.measure(A, B, C, key="m")).histogram(key="m") == {4: 1}


@pytest.mark.parametrize("seed", range(4))
def test_random_circuits(ours, atol, seed):
    rng = random.Random(seed)
    circuit = cirq.Circuit(cirq.H.on_each(QUBITS), [dressed(gate, rng) for gate in gates(rng)])
    circuit.append([cirq.X(QUBITS[0]) * cirq.Y(QUBITS[1]), (cirq.Z(QUBITS[0]) * cirq.X(A)) ** 0.3])
    order = rng.sample([*QUBITS, A, B], len(QUBITS) + 2)
    flat = cirq.unroll_circuit_op(circuit, deep=True, tags_to_check=None)
    wanted = final(REFERENCE, flat, VALUES, order)
    assert_allclose(final(ours, circuit, VALUES, order), wanted, atol=10 * atol)
    rows = ours.compute_amplitudes_sweep(circuit, [3, 700], [{"t": 1, "u": 2}, VALUES], order)
    assert_allclose(rows[1], wanted[[3, 700]], atol=10 * atol)


class Adder(cirq.ArithmeticGate):
    def registers(self):
        return [2, 2], [2]

    def with_registers(self, *registers):
        raise NotImplementedError

    def apply(self, target, addend):
        return target + addend


class Composite(cirq.Gate):
    def _num_qubits_(self):
        return 2

    def _decompose_(self, qubits):
        return [cirq.H(qubits[0]), cirq.T.controlled().on(*qubits), cirq.global_phase_operation(1j)]


class WithAncilla(Composite):
    def _decompose_(self, qubits):
        spare = cirq.ops.CleanQubit(0)
        return [cirq.CCX(*qubits, spare), cirq.S(spare), cirq.CCX(*qubits, spare)]


class LosesItsPhase(Composite):
    def _unitary_(self):
        return 1j * cirq.unitary(Composite())


class XPowGate(cirq.XPowGate):
    def _apply_unitary_(self, args):
        return NotImplemented

    def _unitary_(self):
        return cirq.unitary(cirq.H)


@pytest.mark.parametrize(
    "gate",
    [
        *(kind() for kind in (Adder, Composite, WithAncilla, LosesItsPhase, XPowGate)),
        cirq.SingleQubitCliffordGate.Y_sqrt,
        cirq.CliffordGate.CNOT,
        cirq.BooleanHamiltonianGate(["a", "b"], ["a ^ b"], 0.3),
        cirq.UniformSuperpositionGate(3, 2),
        cirq.WaitGate(cirq.Duration(nanos=T**2)),
        cirq.rx(sympy.sin(T) * U),
        cirq.GlobalPhaseGate(sympy.exp(sympy.I * T)),
        cirq.MatrixGate(np.array([[1j]])),
    ],
    ids=lambda gate: type(gate).__name__,
)
def test_gates_that_only_cirq_knows(gate):
    control, targets = cirq.q(9), [C, A, B][: cirq.num_qubits(gate)]
    op = gate.on(*targets)
    ops = [op, cirq.ControlledOperation([control], op, [0])]
    circuit = cirq.Circuit(MIXED, cirq.H(control), ops)
    for result, resolver in zip(Simulator().simulate_sweep(circuit, SWEEP), SWEEP, strict=True):
        assert_allclose(result.final_state_vector, final(REFERENCE, circuit, resolver), atol=1e-7)


@pytest.mark.parametrize(
    "start",
    [
        5,
        [1, 0, 1],
        cirq.testing.random_superposition(8, random_state=1),
        cirq.testing.random_superposition(8, random_state=2).reshape(2, 2, 2),
        cirq.KET_PLUS(A) * cirq.KET_ONE(B) * cirq.KET_IMAG(C),
    ],
)
def test_initial_states(start):
    circuit = cirq.Circuit(MIXED)
    assert_same_state(circuit, initial_state=start)
    values = [
        sim.simulate_expectation_values(circuit, OBSERVABLES, initial_state=start)
        for sim in (Simulator(), REFERENCE)
    ]
    assert_allclose(*values, atol=1e-10)


def test_circuits_without_gates_or_qubits():
    assert_same_state(cirq.Circuit())
    assert_same_state(cirq.Circuit(cirq.global_phase_operation(1j)))
    assert_same_state(cirq.Circuit(), qubit_order=[A, B], initial_state=2)


def test_values_may_be_formulas_and_counts():
    circuit = cirq.Circuit(cirq.rx(T)(A), subcircuit(cirq.ry(0.3)(A), repetitions=U))
    assert_same_state(circuit, {T: U / 7, "u": 3})


def test_a_sweep_is_one_call_of_the_engine(monkeypatch):
    calls, call = [], qs.Simulator.expectation
    monkeypatch.setattr(
        qs.Simulator, "expectation", lambda *a, **k: calls.append(a) or call(*a, **k)
    )
    circuit = cirq.Circuit(MIXED, cirq.FSimGate(T, 2 * U)(A, B), cirq.X(C) ** (T * U))
    values = Simulator().simulate_expectation_values_sweep(circuit, OBSERVABLES, SWEEP)
    wanted = REFERENCE.simulate_expectation_values_sweep(circuit, OBSERVABLES, SWEEP)
    assert_allclose(values, wanted, atol=1e-12)
    assert len(calls) == 1


def test_sweeps_without_symbols_or_rows():
    sim, circuit = Simulator(), cirq.Circuit(cirq.X(A))
    assert sim.simulate_expectation_values_sweep(circuit, cirq.Z(A), SWEEP) == [[-1]] * 6
    assert sim.compute_amplitudes_sweep(circuit, [1], SWEEP) == [[1]] * 6
    assert sim.simulate_sweep(circuit, []) == []
    assert sim.simulate_expectation_values(circuit, []) == []


@pytest.mark.parametrize("noise", [None, cirq.amplitude_damp(0.1)])
def test_an_expectation_value_is_the_mean_over_outcomes(noise):
    recorded = cirq.KrausChannel.from_channel(cirq.amplitude_damp(0.4))
    circuit = cirq.Circuit(MIXED, cirq.measure(A, key="m"), recorded(C), cirq.H(A), cirq.measure(B))
    rho = density_matrix(cirq.dephase_measurements(circuit.with_noise(noise)))
    places = {A: 0, B: 1, C: 2}
    wanted = [each.expectation_from_density_matrix(rho, places) for each in OBSERVABLES]
    values = Simulator(noise=noise, method="density").simulate_expectation_values(
        circuit, OBSERVABLES, permit_terminal_measurements=True
    )
    assert_allclose(values, wanted, atol=1e-10)


def test_measurements_collapse_the_state(ours, atol):
    prepared = final(REFERENCE, cirq.Circuit(MIXED)).reshape(2, 2, 2)
    flip = cirq.X(C).with_classical_controls("a")
    circuit = cirq.Circuit(
        MIXED, cirq.measure(A, key="a"), flip, cirq.measure(B, key="b", invert_mask=[True])
    )
    outcomes = set()
    for result in ours.simulate_sweep(circuit, [{}] * 60):
        a, b = result.measurements["a"][0], 1 - result.measurements["b"][0]
        wanted = np.zeros((2, 2, 2), complex)
        wanted[a, b] = np.roll(prepared[a, b], a) / np.linalg.norm(prepared[a, b])
        assert_allclose(result.final_state_vector, wanted.ravel(), atol=atol)
        outcomes.add((a, b))
    assert len(outcomes) == 4


def test_trajectories_average_to_the_density_matrix():
    lopsided = cirq.KrausChannel([np.kron(k, np.eye(2)) for k in cirq.kraus(cirq.phase_damp(0.9))])
    channels = [lopsided(C, A), cirq.amplitude_damp(0.6)(A), cirq.bit_flip(0.3)(B), cirq.reset(C)]
    circuit = cirq.Circuit(MIXED, channels, MIXED)
    states = np.array(
        [each.final_state_vector for each in Simulator(seed=1).simulate_sweep(circuit, [{}] * 600)]
    )
    assert_allclose(np.linalg.norm(states, axis=1), 1)
    assert_allclose(states.T @ states.conj() / 600, density_matrix(circuit), atol=0.05)


def test_steps_follow_the_moments():
    circuit = cirq.Circuit(MIXED, cirq.Moment(), cirq.X(cirq.q(3)), cirq.measure(cirq.q(3)))
    pairs = zip(
        Simulator().simulate_moment_steps(circuit),
        REFERENCE.simulate_moment_steps(circuit),
        strict=True,
    )
    for step, wanted in pairs:
        assert_allclose(step.state_vector(), wanted.state_vector(), atol=1e-12)
    assert step.measurements == {"q(3)": [1]}


def test_a_step_collapses_before_the_gates_that_follow():
    again = subcircuit(cirq.measure(B, key="b"), cirq.H(B))
    circuit = cirq.Circuit(cirq.H(A), cirq.CX(A, C), cirq.H(B), cirq.measure(A, C))
    circuit.append(cirq.Moment(again))
    *_, step = Simulator().simulate_moment_steps(circuit)
    assert_allclose(step.bloch_vector_of(B), [(-1) ** step.measurements["b"][0], 0, 0], atol=1e-6)


def test_a_result_is_cirqs_own_and_pickles(ours, precision):
    result = ours.simulate(cirq.Circuit(cirq.H(A), cirq.X(B), cirq.measure(B, key="b")))
    assert type(result) is cirq.StateVectorTrialResult
    assert result.final_state_vector.itemsize == {"single": 8, "double": 16}[precision]
    assert result.dirac_notation() == "0.71|01⟩ + 0.71|11⟩"
    assert "measurements: b=1" in str(result)
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_final_vector_is_normalised_without_a_copy(ours):
    qubits = cirq.LineQubit.range(12)
    circuit = cirq.testing.random_circuit(qubits, 2000, 1, random_state=1)
    result = ours.simulate(circuit)
    vector = result.final_state_vector
    assert abs(np.linalg.norm(vector.astype(complex)) - 1) < 4 * np.finfo(vector.dtype).eps + 1e-14
    assert np.shares_memory(vector, result._get_merged_sim_state().target_tensor)


def test_idle_qubits_take_no_memory():
    circuit, order = cirq.Circuit(cirq.X(cirq.q(3))), cirq.LineQubit.range(60)
    assert Simulator().compute_amplitudes(circuit, [2**56], qubit_order=order) == [1]


@pytest.mark.parametrize(
    ("observable", "options", "words"),
    [
        (cirq.Z(A), {"permit_terminal_measurements": False}, "terminal measurements"),
        (1j * cirq.Z(A), {}, "not Hermitian"),
        (cirq.Z(B), {}, "outside the circuit"),
        (cirq.Z(A), {"initial_state": 2}, r"from 0 to 2\^1 - 1"),
        (cirq.Z(A), {"initial_state": np.ones(2)}, "norm"),
    ],
)
def test_wrong_arguments_are_refused(observable, options, words):
    options = {"permit_terminal_measurements": True, **options}
    with pytest.raises(ValueError, match=words):
        Simulator().simulate_expectation_values(
            cirq.Circuit(cirq.measure(A)), observable, **options
        )


@pytest.mark.parametrize("factor", [1, -1j, sympy.I**T])
def test_a_pauli_string_as_an_operation(factor):
    string = cirq.PauliString({C: cirq.Y, A: cirq.Z, B: cirq.X}, coefficient=factor)
    assert_same_state(cirq.Circuit(MIXED, string, string.with_tags("tag"), cirq.H(A)), VALUES)
    pair = cirq.Y(C) * cirq.X(A) * 1j
    assert_same_state(cirq.Circuit(MIXED, cirq.ControlledOperation([B], pair)))
    with pytest.raises(qs.InputError, match=r"PauliString.*modulus 1"):
        Simulator().simulate(cirq.Circuit(2 * pair))
