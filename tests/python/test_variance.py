"""Hermitian matrices as observables, and the variances of observables."""

import json
import pickle

import numpy as np
import pytest
from reference import PAULI, apply, scramble

import qstride as qs


def random_hermitian(qubits, rng):
    matrix = rng.normal(size=(2**qubits,) * 2) + 1j * rng.normal(size=(2**qubits,) * 2)
    return (matrix + matrix.conj().T) / 2**qubits


@pytest.mark.parametrize("method", ["statevector", "density"])
@pytest.mark.parametrize("qubits", [[2], [3, 0], [1, 4, 0, 3]])
def test_a_matrix_alone_and_in_a_sum(sim, atol, rng, method, qubits):
    circuit, matrix = qs.Circuit(5), random_hermitian(len(qubits), rng)
    vector = scramble(circuit)
    own = qs.Hermitian(matrix, qubits)
    observables = [own, {own: -2, "Y0 Z2": 0.5, "": 1000}, "X1", "", {}]
    alone = apply(vector, matrix, qubits)
    in_sum = -2 * alone + 0.5 * apply(vector, np.kron(PAULI["Z"], PAULI["Y"]), [0, 2])
    images = np.array([alone, in_sum, apply(vector, PAULI["X"], [1]), vector, 0 * vector])
    means = (images @ vector.conj()).real
    variances = np.sum(abs(images) ** 2, axis=1) - means**2
    means[1] += 1000

    state = sim.state(circuit, method=method)
    for found in (
        sim.expectation(circuit, observables, method=method),
        state.expectation(observables),
    ):
        np.testing.assert_allclose(found, means, atol=atol, rtol=atol)
    for found in sim.variance(circuit, observables, method=method), state.variance(observables):
        np.testing.assert_allclose(found, variances, atol=atol)
    assert sim.variance(circuit, own, standard_error=True) == pytest.approx(
        (variances[0], 0), abs=atol
    )


def test_a_matrix_has_only_the_terms_that_it_needs_and_pickles():
    own = qs.Hermitian(np.kron(PAULI["Y"], np.diag([0, 1])), [5, 2])
    assert pickle.loads(pickle.dumps(own)).paulis() == {"Y2": 0.5, "Y2 Z5": -0.5}


def test_trajectories_estimate_a_variance_and_its_error(sim):
    circuit = qs.Circuit(2).ry(1, 0).cx(0, 1).amplitude_damping(0.3, [0]).depolarizing(0.4, [1])
    observable = {"Z0": 3, "Z1": 2, "X0 X1": -1}
    exact = sim.variance(circuit, observable, method="density")
    options = {"method": "trajectories", "shots": 200, "standard_error": True}
    values, errors = np.transpose(
        [sim.variance(circuit, observable, seed=seed, **options) for seed in range(100)]
    )
    assert values.mean() == pytest.approx(exact, abs=4 * values.std() / 10)
    assert errors.mean() == pytest.approx(values.std(), rel=0.25)


def test_rows_of_parameters(sim, atol):
    circuit, angles = qs.Circuit(1).ry(qs.Parameter("t"), 0), np.linspace(0, 3, 4)
    found = sim.variance(circuit, ["Z0", "X0"], {"t": angles})
    np.testing.assert_allclose(found.T, [np.sin(angles) ** 2, np.cos(angles) ** 2], atol=atol)
    assert sim.variance(circuit, "Z0", {"t": angles}).shape == (4,)


def test_a_sweep_of_the_command(command):
    options = ["--sweep", "t=0,1", "--expect", "Z0", "--expect", "X0", "--variance", "--json"]
    done = command("run", "-", *options, stdin=qs.Circuit(1).ry(qs.Parameter("t"), 0))
    for angle, row in zip([0, 1], json.loads(done.stdout)["rows"], strict=True):
        assert row["expectations"] == pytest.approx([np.cos(angle), np.sin(angle)], abs=1e-12)
        assert row["variances"] == pytest.approx(np.square(row["expectations"][::-1]), abs=1e-12)


def test_the_command(command, tmp_path):
    y = {"matrix": [[0, [0, -1]], [[0, 1], 0]], "qubits": [1]}
    (tmp_path / "sum.json").write_text(json.dumps([y, {"Z0": 2, "matrices": [{**y, "weight": 3}]}]))
    options = ["run", "-", "--observable", tmp_path / "sum.json", "--variance"]
    circuit = qs.Circuit(2).h(0).rx(1, 1)
    found = json.loads(command(*options, "--json", stdin=circuit).stdout)
    assert found["expectations"] == pytest.approx([-np.sin(1), -3 * np.sin(1)])
    assert found["variances"] == pytest.approx([np.cos(1) ** 2, 4 + 9 * np.cos(1) ** 2])
    assert found["variance_errors"] == found["standard_errors"] == [0, 0]
    assert ", variance 0.2919265817\n" in command(*options, stdin=circuit).stdout
    assert "needs an observable" in command("run", "-", "--variance", stdin=circuit).stderr

    (tmp_path / "sum.json").write_text(json.dumps({**y, "matrix": [[0, 1], [0, 0]]}))
    assert "sum.json:1:1: the matrix is not Hermitian" in command(*options, stdin=circuit).stderr


@pytest.mark.parametrize(
    ("matrix", "qubits", "message"),
    [
        ([[0, 1], [0, 0]], [0], r"not Hermitian: entry \[0\]\[1\]"),
        ([[np.nan, 0], [0, 0]], [0], "not finite"),
        (np.eye(4), [0], "has 2 rows, not 4"),
        (np.eye(2, 3), [0], "square matrix"),
        (np.eye(4), [1, 1], "named twice"),
        (np.eye(2), [-1], "negative"),
        (np.eye(2), [2], "qubit 2, which is out of range"),
        (np.eye(512), range(9), "1 to 8 qubits"),
    ],
)
@pytest.mark.parametrize("call", ["expectation", "variance"])
def test_a_faulty_matrix_is_refused(matrix, qubits, message, call):
    with pytest.raises(qs.InputError, match=message):
        getattr(qs.Simulator(), call)(qs.Circuit(2), qs.Hermitian(matrix, qubits))


def test_a_sum_too_long_to_square_is_refused(rng):
    with pytest.raises(qs.InputError, match="may have 4096 Pauli terms, but this one has 16383"):
        qs.Simulator().variance(qs.Circuit(7), qs.Hermitian(random_hermitian(7, rng), range(7)))
