"""Converted circuits have the states and matrices that qiskit.quantum_info gives them."""

import numpy as np
import pytest

import qstride as qs

pytest.importorskip("qiskit")

from qiskit import QuantumCircuit
from qiskit import quantum_info as qi
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    ControlModifier,
    Gate,
    Instruction,
    InverseModifier,
    Parameter,
    ParameterVector,
    PowerModifier,
)
from qiskit.circuit import library as lib
from qiskit.circuit.random import random_circuit
from qiskit.primitives import StatevectorEstimator

from qstride.qiskit import Estimator, convert

pytestmark = pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")

SIM = qs.Simulator("cpu")
T = Parameter("t")
H2 = qi.SparsePauliOp(["XXI", "ZIY", "IZZ", "III"], [0.3, -0.7, 0.2, 0.4])
STANDARD = [g for g in lib.get_standard_gate_name_mapping().values() if isinstance(g, Gate)]


def unitary(width, seed=1):
    return qi.random_unitary(2**width, seed).data


def vector(width):
    return qi.random_statevector(2**width, 1).data


def scrambled(operation, spare=1):
    """The operation on shuffled qubits of an entangled state."""
    rng, width = np.random.default_rng(1), operation.num_qubits + spare
    circuit = QuantumCircuit(width, global_phase=0.3)
    for qubit in range(width):
        circuit.u(*rng.uniform(1, 2, 3), qubit)
        if qubit:
            circuit.cx(qubit - 1, qubit)
    circuit.append(operation, rng.permutation(width)[spare:].tolist())
    return circuit


def assert_same_state(circuit, reference=None):
    expected = qi.Statevector(circuit if reference is None else reference).data
    np.testing.assert_allclose(SIM.state(convert(circuit)).numpy(), expected, atol=1e-9)


def assert_same_values(circuit, rows=None):
    paulis = qi.random_pauli_list(circuit.num_qubits, 6, seed=1, phase=False)
    pub = (circuit, [[pauli] for pauli in paulis], rows)
    ours, theirs = (e.run([pub]).result()[0] for e in (Estimator(), StatevectorEstimator()))
    np.testing.assert_allclose(ours.data.evs, theirs.data.evs, atol=1e-9, strict=True)


def names(circuit):
    return [op["gate"] for op in convert(circuit).to_dict()["ops"] if op["gate"] != "label"]


def custom(angle=0.4):
    inner = QuantumCircuit(2, global_phase=angle / 2, name="inner")
    inner.crx(angle, 1, 0)
    inner.iswap(0, 1)
    outer = QuantumCircuit(2, global_phase=0.2, name="outer")
    outer.sx(1)
    outer.append(inner.to_gate(), [1, 0])
    return outer.to_gate()


class OnlyAMatrix(Gate):
    def __init__(self, angle):
        super().__init__("h", 1, [angle])  # A standard name does not make it that gate.

    def __array__(self, dtype=None, copy=None):
        return lib.RYGate(float(self.params[0])).to_matrix()


@pytest.mark.parametrize("seed", range(12))
def test_random_circuits(seed):
    assert_same_state(random_circuit(2 + seed % 7, 8, max_operands=min(4, 2 + seed % 7), seed=seed))


@pytest.mark.parametrize("gate", STANDARD, ids=lambda gate: gate.name)
def test_standard_gates_stay_whole_under_any_binding_and_modifier(gate, rng):
    values = rng.uniform(-7, 7, (2, len(gate.params)))
    late = scrambled(gate)
    assert len(names(late)) == len(late) + 1
    assert_same_values(late, values if gate.params else None)
    gate = gate.base_class(*values[0])
    assert_same_state(scrambled(gate))
    modifiers = [ControlModifier(2, 1), InverseModifier()]
    assert_same_state(scrambled(AnnotatedOperation(gate, modifiers)))
    if gate.num_qubits:
        assert_same_state(scrambled(gate.control(1, ctrl_state=0, annotated=False)))


LIBRARY = {
    "custom": custom,
    "controlled custom": lambda: custom().control(2, ctrl_state=2, annotated=False),
    "matrix only": lambda: OnlyAMatrix(0.7),
    "unitary": lambda: lib.UnitaryGate(unitary(3)),
    "controlled unitary": lambda: lib.UnitaryGate(unitary(1)).control(2, annotated=False),
    "diagonal": lambda: lib.DiagonalGate(np.exp(1j * np.arange(8) ** 2)),
    "permutation": lambda: lib.PermutationGate([2, 4, 3, 0, 1]),
    "qft": lambda: lib.QFTGate(4),
    "pauli": lambda: lib.PauliGate("XIYZ"),
    "open cu": lambda: lib.CUGate(0.3, 0.5, 0.7, 1.1, ctrl_state=0),
    "open annotated": lambda: lib.CRYGate(0.4).control(2, ctrl_state=1, annotated=True),
    "open annotated cu": lambda: AnnotatedOperation(
        lib.CUGate(0.3, 0.5, 0.7, 1.1), ControlModifier(1, 0)
    ),
    "annotated open ch": lambda: lib.CHGate(ctrl_state=0).control(1, annotated=True),
    "annotated open ccx": lambda: lib.CCXGate(ctrl_state=2).control(1, annotated=True),
    "open phase": lambda: AnnotatedOperation(lib.GlobalPhaseGate(0.4), ControlModifier(2, 1)),
    "mcx": lambda: lib.MCXGate(5, ctrl_state=11),
    "c3x": lib.C3XGate,
    "mcphase": lambda: lib.MCPhaseGate(0.3, 3),
    "mcmt": lambda: lib.MCMTGate(lib.RYGate(0.4), 2, 3, ctrl_state=1),
    "multiplexer": lambda: lib.UCGate([unitary(1, seed) for seed in range(4)]),
    "up to diagonal": lambda: lib.UCGate([unitary(1, seed) for seed in range(4)], True),
    "ucry": lambda: lib.UCRYGate([0.1, 0.7, -2.0, 1.1]),
    "isometry": lambda: lib.Isometry(unitary(3)[:, :2], 0, 0),
    "preparation": lambda: lib.StatePreparation(vector(3)),
    "preparation of a label": lambda: lib.StatePreparation("r-1"),
    "superposition": lambda: lib.UniformSuperpositionGate(5, 3),
    "rv": lambda: lib.RVGate(0.1, 0.5, -1),
    "hamiltonian": lambda: lib.HamiltonianGate(H2.to_matrix(), 0.8),
    "evolution": lambda: lib.PauliEvolutionGate(H2.expand(qi.Pauli("I")), 0.8),
    "commuting": lambda: lib.PauliEvolutionGate(qi.SparsePauliOp(["XXZ", "YYI", "III"]), 0.8),
    "projectors": lambda: lib.PauliEvolutionGate([qi.SparseObservable("+1Y")] * 2, 0.8),
    "product rotation": lambda: lib.PauliProductRotationGate(qi.Pauli("-XIZY"), 0.8),
    "linear": lambda: lib.LinearFunction([[1, 1, 0], [0, 1, 1], [0, 0, 1]]),
    "clifford": lambda: qi.random_clifford(3, 1),
    "graph state": lambda: lib.GraphStateGate([[0, 1, 1], [1, 0, 0], [1, 0, 0]]),
    "and": lambda: lib.AndGate(3, [1, -1, 0]),
    "or": lambda: lib.OrGate(2),
    "oracle": lambda: lib.PhaseOracleGate("(a & ~b) | c"),
    "bit flip oracle": lambda: lib.BitFlipOracleGate("a ^ (b & c)"),
    "adder": lambda: lib.FullAdderGate(2),
    "modular adder": lambda: lib.ModularAdderGate(3),
    "multiplier": lambda: lib.MultiplierGate(1),
    "comparator": lambda: lib.IntegerComparatorGate(3, 5),
    "reciprocal": lambda: lib.ExactReciprocalGate(2, 0.25),
    "polynomial": lambda: lib.PolynomialPauliRotationsGate(2, [0.1, 0.4, 0.3]),
    "quadratic form": lambda: lib.QuadraticFormGate(2, [[1, 0], [0, 1]], [1, 0], 1),
}


@pytest.mark.parametrize("name", LIBRARY)
def test_library_gates_plain_controlled_and_inverted(name):
    if name == "product rotation" and not hasattr(lib, "PauliProductRotationGate"):
        pytest.skip("this version of Qiskit has no PauliProductRotationGate")
    gate = LIBRARY[name]()
    assert_same_state(scrambled(gate))
    assert_same_state(scrambled(AnnotatedOperation(gate, [InverseModifier(), ControlModifier(1)])))


CIRCUITS = {
    "efficient_su2": lambda: lib.efficient_su2(4, reps=2),
    "excitation_preserving": lambda: lib.excitation_preserving(3, mode="fsim", reps=1),
    "pauli_two_design": lambda: lib.pauli_two_design(4, reps=2, seed=1),
    "pauli_feature_map": lambda: lib.pauli_feature_map(3, paulis=["Y", "ZZ", "XYZ"], reps=1),
    "qaoa_ansatz": lambda: lib.qaoa_ansatz(qi.SparsePauliOp(["ZZI", "IZZ"], [1, 0.5]), 2),
    "nested qaoa": lambda: lib.qaoa_ansatz(qi.SparsePauliOp(["ZZI", "IZZ"]), 2, flatten=False),
    "variational": lambda: lib.hamiltonian_variational_ansatz(H2[:3]),
    "quantum_volume": lambda: lib.quantum_volume(5, seed=1),
    "phase_estimation": lambda: lib.phase_estimation(3, custom().definition),
    "grover_operator": lambda: lib.grover_operator(scrambled(lib.CCZGate(), 0)),
    "iqp": lambda: lib.iqp([[6, 5, 3], [5, 4, 5], [3, 5, 1]]),
    "fourier_checking": lambda: lib.fourier_checking([1, -1, -1, -1], [1, 1, -1, -1]),
    "unitary_overlap": lambda: lib.unitary_overlap(lib.real_amplitudes(2), lib.zz_feature_map(2)),
}


@pytest.mark.parametrize("name", CIRCUITS)
def test_library_circuits(name, rng):
    circuit = CIRCUITS[name]()
    rows = rng.uniform(-3, 3, (2, circuit.num_parameters))
    assert_same_values(circuit, rows if rows.size else None)
    assert_same_state(circuit.assign_parameters(rows[0]))


@pytest.mark.parametrize("powers", [[0], [-2], [3.0], [1000], [0.5], [2, 0.5], [-0.3, 3]])
def test_powers(powers):
    modifiers = [ControlModifier(1, 0), *map(PowerModifier, powers), ControlModifier(2, 2)]
    assert_same_state(scrambled(AnnotatedOperation(custom(), modifiers)))


@pytest.mark.parametrize(
    "make",
    [
        custom,
        OnlyAMatrix,
        lambda t: custom(t).control(1, annotated=False),
        lambda t: lib.CUGate(t, 1, 2, 2 * t).control(1, annotated=False),
        lambda t: lib.MCPhaseGate(t, 3),
        lambda t: lib.RVGate(t, 1, 2),
        lambda t: lib.HamiltonianGate(H2.to_matrix(), t),
        lambda t: lib.PauliEvolutionGate(H2, t),
        lambda t: AnnotatedOperation(lib.RXGate(t), PowerModifier(0.5)),
        lambda t: AnnotatedOperation(custom(t), [InverseModifier(), ControlModifier(1)]),
    ],
)
def test_late_binding_equals_early_binding(make):
    late = scrambled(make(T))
    paulis = list(qi.random_pauli_list(late.num_qubits, 6, seed=1, phase=False))
    early = [qi.Statevector(scrambled(make(t))) for t in (0.4, 8.0)]
    expected = [[state.expectation_value(pauli) for pauli in paulis] for state in early]
    pubs = [(late, paulis, [[[0.4]], [[8.0]]]), (late.assign_parameters([0.4]), paulis)]
    rows, assigned = Estimator().run(pubs).result()
    np.testing.assert_allclose(rows.data.evs, expected, atol=1e-9)
    np.testing.assert_allclose(assigned.data.evs, expected[0], atol=1e-9)


def test_random_parameter_expressions(rng):
    symbols = [Parameter("pi"), Parameter("a `b`"), *ParameterVector("θ", 12)[1::9]]
    forms = [
        lambda a, b: a + b,
        lambda a, b: a - b,
        lambda a, b: a * b,
        lambda a, b: a / (2 + b * b),
        lambda a, b: 3 - a**2,
        lambda a, b: 1 / (1.5 + a.cos()) - b,
        lambda a, b: 2 ** a.sin(),
        lambda a, b: (2 + a.sin()) ** b.cos(),
        lambda a, b: -abs(a).sign() * b.sign() * a.conjugate(),
        lambda a, b: (a.sin() / 2).arcsin() - (b.cos() / 2).arccos(),
        lambda a, b: (a.arctan() / 2).tan() + (b.sin().exp() + 1).log(),
    ]

    def expression(depth):
        if depth == 0:
            return symbols[rng.integers(len(symbols))]
        return forms[rng.integers(len(forms))](expression(depth - 1), expression(depth - 1))

    circuit = QuantumCircuit(2)
    for i in range(40):
        circuit.r(expression(1 + i % 3), i, i % 2)
        circuit.cx(0, 1)
    assert_same_values(circuit, rng.uniform(-2, 2, (3, len(symbols))))


def test_a_sum_too_deep_for_an_expression_is_bound_first():
    circuit = QuantumCircuit(1)
    circuit.rx(sum(ParameterVector("x", 600)), 0)
    (result,) = Estimator().run([(circuit, "Z", np.full(600, 0.001))]).result()
    assert result.data.evs == pytest.approx(np.cos(0.6))


def test_a_weighted_sum_which_has_no_definition():
    gate = lib.WeightedSumGate(3, [3, 1, 7])
    circuit = QuantumCircuit(7)
    circuit.h(range(3))
    circuit.append(gate, range(7))
    found = np.flatnonzero(SIM.state(convert(circuit)).probabilities() > 1e-9)
    assert sorted((i & 7, i >> 3) for i in found) == list(enumerate([0, 3, 1, 4, 7, 10, 8, 11]))
    circuit.append(AnnotatedOperation(gate, InverseModifier()), range(7))
    assert_same_state(circuit, qi.Statevector.from_label("0000+++"))


def test_known_gates_stay_whole():
    circuit = QuantumCircuit(14)
    circuit.mcx(list(range(13)), 13, ctrl_state=5)
    circuit.unitary(unitary(4), range(4))
    circuit.append(lib.PauliEvolutionGate(qi.Pauli("XY" * 7), T), range(14))
    circuit.append(lib.RZZGate(T).control(5, annotated=True), range(7))
    assert names(circuit) == ["x", "unitary", "pauli_rot", "rzz"]
    assert list(convert(circuit).parameters) == ["t"]


def test_gates_wider_than_a_matrix(rng):
    entries = np.exp(1j * rng.uniform(0, 6, 2**12))
    circuit = QuantumCircuit(12)
    circuit.h(range(12))
    circuit.append(lib.DiagonalGate(entries), range(12))
    assert_same_state(circuit, entries / 2**6)
    chain = qi.SparsePauliOp(["X" * 11, "Z" + "I" * 10])
    circuit = scrambled(lib.PauliEvolutionGate(chain, 0.3))
    with pytest.raises(qs.InputError, match=r"commute on 11 qubits.*decompose"):
        convert(circuit)
    formula = circuit.decompose("PauliEvolution")
    assert_same_state(formula, formula)


@pytest.mark.parametrize("state", [vector(1), vector(7), np.eye(32)[19] * 1j, "+1r", 5])
def test_initialize_on_fresh_qubits_leaves_a_circuit_static(state):
    circuit = scrambled(lib.Initialize(state))
    del circuit.data[:-1]
    assert_same_state(circuit)


def test_initialize_resets_used_qubits():
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.cx(0, 1)
    circuit.initialize([0.6, 0, 0, 0.8j], [1, 2])
    (result,) = Estimator().run([(circuit, ["XYI", "IZI", "IZZ", "IIX"])]).result()
    np.testing.assert_allclose(result.data.evs, [0.96, -0.28, 0, 0], atol=1e-12)


def test_what_cannot_run_is_refused_by_name_and_place():
    inner = QuantumCircuit(1, name="wrapper")
    inner.x(0)
    inner.append(Gate("mystery", 1, []), [0])
    circuit = QuantumCircuit(1, name="mine")
    circuit.append(inner, [0])
    place = r"circuit 'mine': data\[0\] \(wrapper\): data\[1\] \(mystery\): .* not supported"
    with pytest.raises(qs.InputError, match=place):
        convert(circuit)
    too_narrow = Gate("narrow", 1, [])
    too_narrow.definition = QuantumCircuit(2)
    for operation, cause in [
        (Instruction("measure", 1, 0, []), "'measure' is not supported"),
        (too_narrow, "more qubits"),
        (lib.RXGate(np.nan), r"data\[\d\] \(rx\): .*finite"),
        (lib.UnitaryGate([[1, 1], [0, 1]], check_input=False), r"\(unitary\): .*not unitary"),
        (AnnotatedOperation(lib.Reset(), ControlModifier(1)), "cannot be controlled"),
        (AnnotatedOperation(lib.QFTGate(11), PowerModifier(0.5)), "'qft' is on 11"),
        (AnnotatedOperation(lib.QFTGate(11), PowerModifier(2**40)), "repeats make more"),
        (lib.HamiltonianGate(np.eye(2), T), r"\(hamiltonian\): it needs numbers"),
    ]:
        with pytest.raises(qs.InputError, match=cause):
            convert(scrambled(operation))


@pytest.mark.parametrize("state", [None, 5])
def test_multi_controlled_gates_are_one_gate_that_a_rule_can_name(state):
    for gate in lib.MCXGate(5, ctrl_state=state), lib.MCPhaseGate(2 * T, 5, ctrl_state=state):
        circuit = scrambled(gate)
        assert_same_values(circuit, [[0.3], [1.1]] if gate.params else None)
        assert len(names(circuit)) == len(names(scrambled(Barrier(6)))) + 1
        noisy = qs.NoiseModel().add(gate.name, "bit_flip", 0.5).apply(convert(circuit))
        assert "bit_flip" in noisy.to_json()
