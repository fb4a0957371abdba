"""Density matrices and the choice of method, through the module and the command."""

import json

import numpy as np
import pytest
from reference import random_unitary

import qstride as qs

METHODS = ["auto", "density", "trajectories"]


def noisy(qubits, layers=2):
    circuit = qs.Circuit(qubits)
    for layer in range(layers):
        for qubit in range(qubits):
            other = (qubit + 1) % qubits
            circuit.u(1 + layer, qubit, 2, qubit).cx(qubit, other)
            circuit.depolarizing(0.02, [qubit, other]).amplitude_damping(0.05, other)
    return circuit


def wide_channels():
    circuit = noisy(6)
    for first in [0, 1] * 5:
        circuit.depolarizing(0.01, range(first, first + 5))
    return circuit


def long_runs():
    """As a transpiler leaves them, and they cost a density matrix no more than one gate each."""
    circuit = qs.Circuit(8)
    for qubit in [*range(7)] * 4:
        for angle in range(8):
            circuit.rz(angle, qubit).sx(qubit).depolarizing(1e-3, qubit)
        circuit.cz(qubit, qubit + 1)
    return circuit


def counted_rounds():
    """Every round doubles the branches, though the circuit holds only one measurement."""
    body = [
        *noisy(6).to_dict()["ops"],
        {"gate": "measure", "qubits": [0], "clbits": [0]},
        {"gate": "x", "qubits": [0], "if": {"clbits": [0], "equals": 1}},
        {"gate": "assign", "variable": "i", "value": "i + 1"},
    ]
    ops = [{"gate": "while", "condition": "i < 20"}, *body, {"gate": "end"}]
    return qs.Circuit.from_dict({"num_qubits": 6, "variables": {"i": "uint[8]"}, "ops": ops})


def occupied(width, free):
    """All qubits take memory, and `free` is still in state 0."""
    circuit = qs.Circuit(width)
    for qubit in set(range(width)) - {free}:
        circuit.ry(1 + qubit, qubit).cz(qubit, free).depolarizing(0.01, qubit)
    return circuit


@pytest.mark.parametrize("seed", range(8))
def test_random_noisy_circuits_agree_with_qiskit(device, seed):
    info = pytest.importorskip("qiskit.quantum_info", reason="Qiskit is not installed")
    library = pytest.importorskip("qiskit.circuit.library", reason="Qiskit is not installed")
    gates = library.get_standard_gate_name_mapping()
    rng, width = np.random.default_rng(seed), 3 + seed % 6
    circuit, rho = qs.Circuit(width), info.DensityMatrix.from_int(0, 2**width)
    for _ in range(40):
        name = rng.choice(["u", "h", "rz", "sx", "cx", "ecr", "cz", "ryy", "cp", "swap", "ccx"])
        qubits = rng.permutation(width)[: gates[name].num_qubits].tolist()
        angles = rng.uniform(-3, 3, len(gates[name].params))
        getattr(circuit, name)(*angles, *qubits)
        rho = rho.evolve(gates[name].base_class(*angles), qubits)
        size, p = 2 ** len(qubits), rng.uniform(0, 0.1)
        if rng.random() < 0.1:
            circuit.reset(qubits[0])
            rho = rho.reset(qubits[:1])
        elif rng.random() < 0.5:
            circuit.depolarizing(p, qubits)
            flat = np.eye(size).ravel()
            channel = (1 - p) * np.eye(size**2) + p * np.outer(flat, flat) / size
            rho = rho.evolve(info.SuperOp(channel), qubits)
        else:
            pair = random_unitary(len(qubits) + 1, rng)[:, :size].reshape(2, size, size)
            matrices = [np.sqrt(1 - p) * np.eye(size), *(np.sqrt(p) * pair)]
            circuit.kraus(matrices, qubits)
            rho = rho.evolve(info.Kraus(matrices), qubits)
    state = qs.Simulator(device).state(circuit, method="density")
    np.testing.assert_allclose(state.numpy(), rho.data, rtol=0, atol=1e-12)
    np.testing.assert_allclose(state.probabilities([2, 0]), rho.probabilities([2, 0]), atol=1e-12)
    expected = rho.expectation_value(info.Pauli("ZXY"), [0, 1, 2]).real
    assert state.expectation("Y0 X1 Z2") == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("width", "qubit"), [(1, 0), (8, 0), (8, 4), (8, 7)])
def test_damping_and_relaxation_by_every_method(sim, atol, method, width, qubit):
    def check(circuit, pauli, expected):
        options = {"method": method, "shots": 2000, "seed": 1, "standard_error": True}
        value, error = sim.expectation(circuit, f"{pauli}{qubit}", **options)
        assert abs(value - expected) <= 5 * error + atol
        assert error < 0.03

    damped = occupied(width, qubit).h(qubit).amplitude_damping(0.36, qubit)
    check(damped, "Z", 1 - 2 * 0.32)
    check(damped, "X", 0.8)
    ones = sim.run(damped, 2000, seed=1, method=method).samples[:, qubit].mean()
    assert ones == pytest.approx(0.32, abs=0.05)
    times = (100, 150, 50, qubit)
    check(occupied(width, qubit).x(qubit).thermal_relaxation(*times), "Z", 1 - 2 * np.exp(-0.5))
    check(occupied(width, qubit).h(qubit).thermal_relaxation(*times), "X", np.exp(-1 / 3))


def test_trajectories_agree_within_five_standard_errors(sim):
    circuit = noisy(5).measure(0, 0).begin_if(0).h(3).end().rx(1, 0).reset(4)
    observables = ["Z0", "Y0", "X1 X2", "Z3", {"Z4": 2, "Y1 Z2": -1}]
    exact = sim.expectation(circuit, observables, method="density")
    options = {"method": "trajectories", "shots": 20000, "seed": 3, "standard_error": True}
    values, errors = sim.expectation(circuit, observables, **options)
    assert np.all(abs(values - exact) < 5 * errors)
    assert np.all(errors < 0.01)


def test_idle_qubits_are_free(sim, atol):
    circuit = qs.Circuit(127).h(3).cx(3, 101).bit_flip(0.25, 101).reset(9)
    assert sim.plan(circuit, method="density").bytes_needed <= 2**16
    state = sim.state(circuit, method="density")
    np.testing.assert_allclose(state.expectation(["Z3 Z101", "Z50", "X50"]), [0.5, 1, 0], atol=atol)
    np.testing.assert_allclose(state.probabilities([101, 9]), [0.5, 0.5, 0, 0], atol=atol)
    assert state.sample(100, seed=2).counts == sim.run(circuit, 100, 2, method="density").counts
    with pytest.raises(qs.ResourceError, match="every qubit"):
        state.numpy()


def test_the_command_saves_the_matrix(command, tmp_path):
    circuit, file = noisy(3).measure_all(), tmp_path / "rho.npy"
    args = ["run", "-", "--method", "density", "--save-state", file, "--expect", "Z0", "--json"]
    output = json.loads(command(*args, stdin=circuit).stdout)
    rho = np.load(file)
    np.testing.assert_array_equal(rho, qs.Simulator().state(circuit, method="density").numpy())
    assert (output["method"], output["standard_errors"], rho.shape) == ("density", [0], (8, 8))
    assert output["expectations"] == pytest.approx([(np.diag(rho).real * ([1, -1] * 4)).sum()])


@pytest.mark.parametrize(
    ("circuit", "options", "method"),
    [
        (qs.Circuit(2).h(0).measure_all(), {}, "statevector"),
        (noisy(4, 20), {"shots": 100_000}, "density"),
        (noisy(12), {"shots": 10}, "trajectories"),
        (noisy(6), {"shots": 10, "observables": "Z0"}, "density"),
        (noisy(20), {"shots": 10**6, "observables": "Z0"}, "trajectories"),
        (noisy(40), {}, "trajectories"),
        (long_runs(), {"shots": 10_000}, "density"),
        (wide_channels(), {"shots": 30_000}, "trajectories"),
        (counted_rounds(), {"shots": 1000}, "trajectories"),
    ],
)
def test_auto_takes_the_cheaper_method(circuit, options, method):
    sim = qs.Simulator("cpu")
    assert sim.plan(circuit, **options).method == method
    if circuit.num_qubits < 20:
        assert sim.run(circuit, **options).method == method


@pytest.mark.parametrize(
    ("qubits", "args", "status", "words"),
    [
        (2, ["--method", "exact"], 2, "use one of auto, statevector, density, trajectories"),
        (2, ["--method", "statevector"], 2, "ops[2] is a channel"),
        (2, ["--method", "density", "--amplitudes", 0], 2, "cannot give amplitudes"),
        (2, ["--save-state", "unwritten.npy"], 2, "ask the method density"),
        (24, ["--method", "density"], 3, "a density matrix of 24 qubits needs 4 PiB"),
        (40, ["--method", "density"], 3, "the method trajectories"),
    ],
)
def test_a_method_refuses_what_it_cannot_do(command, qubits, args, status, words):
    done = command("run", "-", *args, stdin=noisy(qubits))
    assert done.returncode == status
    assert words in done.stderr


def test_a_density_matrix_has_no_amplitudes():
    state = qs.Simulator().state(qs.Circuit(1).h(0), method="density")
    assert state.is_density_matrix
    with pytest.raises(qs.InputError, match="has no amplitudes"):
        state.amplitudes([0])
