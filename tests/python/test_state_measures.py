"""Reduced density matrices, entropies, overlaps and fidelities."""

import numpy as np
import pytest
from reference import entropy, partial_trace, random_state, scramble

import qstride as qs


def sparse_circuit(width, rng):
    """Leaves some qubits idle, some in basis states, and some copies of others."""
    circuit = qs.Circuit(width)
    for _ in range(rng.integers(3 * width)):
        a, b = rng.permutation(width)[:2]
        match rng.integers(5):
            case 0:
                circuit.x(a)
            case 1:
                circuit.cx(a, b)
            case 2:
                circuit.swap(a, b)
            case 3:
                circuit.cu(*rng.uniform(0, 3, 4), a, b)
            case 4:
                circuit.u(*rng.uniform(0, 3, 3), a)
    return circuit


def shuffled(sim, width, rng):
    """A random state whose qubits are parities of any address bits."""
    circuit = qs.Circuit(width)
    for _ in range(width):
        a, b, c = map(int, rng.choice(width, 3, replace=False))
        circuit.swap(a, b)
        circuit.x(c)
        if rng.random() < 0.3:
            circuit.cx(c, a)
    return sim.state(circuit, initial_state=random_state(width, rng))


def noisy_state(sim, width, seed, strength=0.2):
    circuit = qs.Circuit(width)
    scramble(circuit, seed)
    for qubit in range(width):
        circuit.amplitude_damping(strength, [qubit])
    return sim.state(circuit.cx(0, 1).x(2), method="density")


@pytest.mark.parametrize("width", [2, 5, 12, 18, 21])
def test_subsystems_of_states_with_any_layout(sim, atol, rng, width):
    for _ in range(12):
        state = sim.state(sparse_circuit(width, rng))
        vector = state.numpy().astype(complex)
        qubits = list(rng.permutation(width)[: rng.integers(min(width, 7) + 1)])
        expected = partial_trace(vector, qubits)
        np.testing.assert_allclose(state.reduced(qubits), expected, atol=atol)
        others = [qubit for qubit in range(width) if qubit not in qubits]
        for side in qubits, others:
            assert state.entropy(side) == pytest.approx(entropy(expected), abs=10 * atol)


@pytest.mark.parametrize("qubits", [[19], [0, 1], [3, 17, 0, 9, 8], list(range(1, 17, 2))])
def test_a_state_of_several_pieces_keeps_its_shots(sim, atol, qubits):
    state = sim.state(qs.family("hea", 20))
    shots = state.sample(20, seed=1).counts
    expected = partial_trace(state.numpy().astype(complex), qubits)
    np.testing.assert_allclose(state.reduced(qubits), expected, atol=atol)
    assert state.entropy(qubits) == pytest.approx(entropy(expected), abs=10 * atol)
    assert state.sample(20, seed=1).counts == shots


@pytest.mark.parametrize(
    ("width", "counts"),
    [
        (4, [1, 4]),
        (8, [5, 6, 7, 8]),
        (11, [0, 1, 5, 6, 7, 9]),
        (14, [0, 1, 5, 6, 7, 9]),
        (17, [2, 4, 6, 7, 8, 9]),
    ],
)
def test_subsystems_of_full_states_whose_qubits_are_shuffled(sim, atol, rng, width, counts):
    for count in counts:
        state = shuffled(sim, width, rng)
        qubits = list(rng.permutation(width)[:count])
        expected = partial_trace(state.numpy().astype(complex), qubits)
        expected /= np.trace(expected)
        found = state.reduced(qubits)
        np.testing.assert_allclose(found, expected, atol=1e-14)  # Sums are in double.
        assert np.array_equal(found, found.conj().T)
        assert state.entropy(qubits) == pytest.approx(entropy(expected), abs=10 * atol)


def test_copies_across_the_cut_make_blocks_of_a_large_matrix(sim, atol):
    circuit = qs.Circuit.from_dict({**qs.family("qv", 16).to_dict(), "num_qubits": 18})
    state = sim.state(circuit.cx(0, 16).cx(9, 17).x(17))
    qubits = [17, 3, 16, 1, 12, 5, 7, 8, 14]
    expected = partial_trace(state.numpy().astype(complex), qubits)
    np.testing.assert_allclose(state.reduced(qubits), expected, atol=atol)
    assert state.entropy(qubits) == pytest.approx(entropy(expected), abs=10 * atol)


@pytest.mark.parametrize("pairs", [0, 3, 8])
def test_entropies_with_repeated_and_zero_eigenvalues(sim, atol, pairs):
    vector = np.diag(np.arange(256) < 2**pairs).ravel() / 2 ** (pairs / 2)
    plain = sim.state(qs.Circuit(16), initial_state=vector)
    assert plain.entropy(range(8)) == pytest.approx(pairs, abs=10 * atol)
    circuit = qs.Circuit(16)
    for qubit in range(16):
        circuit.h(qubit)
    assert plain.apply(circuit).entropy(range(8)) == pytest.approx(pairs, abs=10 * atol)


@pytest.mark.parametrize("width", [13, 19])
def test_all_probabilities_of_a_shuffled_state(sim, rng, width):
    state = shuffled(sim, width, rng)
    expected = abs(state.numpy().astype(complex)) ** 2
    np.testing.assert_allclose(state.probabilities(), expected, rtol=1e-14)
    backwards = expected.reshape([2] * width).T.ravel()
    np.testing.assert_allclose(state.probabilities(range(width)[::-1]), backwards, rtol=1e-14)


@pytest.mark.parametrize("qubits", [[], [2], [4, 0, 3], [5, 1], None])
def test_subsystems_of_a_density_matrix(sim, atol, qubits):
    circuit = qs.Circuit(5)
    scramble(circuit)
    wider = qs.Circuit.from_dict({**circuit.to_dict(), "num_qubits": 6})
    state = sim.state(wider.depolarizing(0.3, [1, 2]).x(0), method="density")
    expected = partial_trace(state.numpy().astype(complex), range(6) if qubits is None else qubits)
    np.testing.assert_allclose(state.reduced(qubits), expected, atol=atol)
    assert state.entropy(qubits) == pytest.approx(entropy(expected), abs=10 * atol)


@pytest.mark.parametrize("qubits", [[], [4, 0, 3], range(7)])
def test_subsystems_of_a_density_matrix_that_a_card_reduces_itself(sim, atol, qubits):
    state = noisy_state(sim, 7, 1)
    expected = partial_trace(state.numpy().astype(complex), qubits)
    np.testing.assert_allclose(state.reduced(qubits), expected, atol=atol)
    assert state.entropy(qubits) == pytest.approx(entropy(expected), abs=10 * atol)


@pytest.mark.parametrize("method", ["auto", "density"])
def test_idle_qubits_cost_nothing(sim, atol, method):
    state = sim.state(qs.Circuit(500).h(7).cx(7, 400), method=method)
    assert state.entropy(range(250)) == pytest.approx(1, abs=10 * atol)
    assert state.entropy() == pytest.approx(0, abs=10 * atol)
    np.testing.assert_allclose(state.reduced([3, 400]), np.diag([0.5, 0, 0.5, 0]), atol=atol)
    other = sim.state(qs.Circuit(500).h(499))
    assert state.fidelity(other) == pytest.approx(0.25, abs=atol)


def test_half_of_a_wide_ghz_state_is_one_bit(sim, atol):
    circuit = qs.Circuit(26).h(0)
    for qubit in range(25):
        circuit.cx(qubit, qubit + 1)
    assert sim.state(circuit).entropy(range(13)) == pytest.approx(1, abs=10 * atol)


def test_an_entropy_does_not_depend_on_the_threads():
    circuit = qs.family("qv", 18)
    states = [qs.Simulator("cpu", threads=threads).state(circuit) for threads in (1, 2)]
    expected = entropy(partial_trace(states[0].numpy(), range(9)))
    assert states[0].entropy(range(9)) == pytest.approx(expected, abs=1e-11)
    assert states[0].entropy(range(9)) == states[1].entropy(range(9))
    assert np.array_equal(states[0].reduced([1, 17, 4]), states[1].reduced([1, 17, 4]))


@pytest.mark.parametrize("rank", [3, 1024])
def test_an_entropy_of_ten_qubits(sim, atol, rng, rank):
    """The largest matrix that a GPU holds in its registers."""
    if sim.device == "cpu" and rank > 3:
        pytest.skip("slow on the CPU, where smaller matrices take the same path")
    left, right = (random_state(20, rng).reshape(1024, -1)[:, :rank] for _ in range(2))
    vector = (left @ right.T).ravel()
    state = sim.state(qs.Circuit(20), initial_state=vector / np.linalg.norm(vector))
    weights = np.linalg.svd(np.linalg.qr(left, "r") @ np.linalg.qr(right, "r").T, compute_uv=False)
    weights = weights**2 / (weights**2).sum()
    expected = -(weights * np.log2(weights)).sum()
    assert state.entropy(range(10)) == pytest.approx(expected, abs=100 * atol)


def test_an_entropy_of_eleven_qubits(sim, atol, rng):
    """On a GPU, cuSOLVER takes a matrix of this order."""
    if sim.device == "cpu":
        pytest.skip("slow on the CPU, where smaller matrices take the same path")
    weights = random_state(11, rng)
    circuit = qs.Circuit(22)
    for qubit in range(11):
        circuit.h(qubit)
    state = sim.state(circuit, initial_state=np.diag(weights).ravel())
    expected = entropy(np.diag(abs(weights) ** 2))
    assert state.entropy(range(11)) == pytest.approx(expected, abs=100 * atol)


@pytest.mark.parametrize("width", [2, 5, 18])
def test_overlaps_of_states_with_any_layouts(sim, atol, rng, width):
    dense = sim.state(qs.Circuit(width), initial_state=random_state(width, rng))
    for _ in range(10):
        circuit = sparse_circuit(width, rng)
        near = sim.state(circuit).apply(sparse_circuit(2, rng))
        far = qs.Simulator("cpu").state(sparse_circuit(width, rng))
        state = sim.state(circuit)
        for other in near, far, dense, state:
            expected = np.vdot(state.numpy().astype(complex), other.numpy())
            assert state.overlap(other) == pytest.approx(expected, abs=atol)
            assert other.overlap(state) == pytest.approx(expected.conj(), abs=atol)
            assert state.fidelity(other) == pytest.approx(abs(expected) ** 2, abs=atol)


@pytest.mark.parametrize("width", [9, 17])
def test_overlaps_of_full_states_whose_qubits_are_shuffled(sim, atol, rng, width):
    for simulator in sim, sim, qs.Simulator("cpu", "single"), qs.Simulator("cpu", "double"):
        state, other = shuffled(sim, width, rng), shuffled(simulator, width, rng)
        expected = np.vdot(state.numpy().astype(complex), other.numpy())
        assert state.overlap(other) == pytest.approx(expected, abs=atol / 100)


def test_an_overlap_of_several_pieces_and_with_an_array(sim, atol):
    state, other = (sim.state(qs.family(name, 20)) for name in ("hea", "qft"))
    expected = np.vdot(state.numpy().astype(complex), other.numpy())
    assert state.overlap(other) == pytest.approx(expected, abs=atol / 100)
    assert state.overlap(other.numpy()) == pytest.approx(expected, abs=atol / 100)


def test_fidelities_of_density_matrices(sim, atol):
    def root(matrix):
        values, vectors = np.linalg.eigh(matrix.astype(complex))
        return vectors * np.sqrt(values.clip(0)) @ vectors.conj().T

    a, b = noisy_state(sim, 5, 1), noisy_state(sim, 5, 2)
    expected = np.linalg.svd(root(a.numpy()) @ root(b.numpy()), compute_uv=False).sum() ** 2
    assert a.fidelity(b) == pytest.approx(expected, abs=atol**0.5 / 10)
    assert a.fidelity(a) == pytest.approx(1, abs=10 * atol)

    projector = noisy_state(sim, 5, 3, strength=0)
    vector = np.linalg.eigh(projector.numpy())[1][:, -1]
    expected = np.vdot(vector, a.numpy() @ vector).real
    pure = sim.state(qs.Circuit(5), initial_state=vector)
    for found in a.fidelity(pure), pure.fidelity(a), a.fidelity(projector), a.fidelity(vector):
        assert found == pytest.approx(expected, abs=atol)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda state: state.reduced([40]), qs.InputError, "qubit 40 is out of range"),
        (lambda state: state.entropy([1, 1]), qs.InputError, "qubit 1 is listed twice"),
        (lambda state: state.reduced(), qs.ResourceError, "reduced density matrix would need"),
        (lambda state: state.overlap([1, 0]), qs.InputError, "40 and 1 qubits"),
        (lambda state: state.fidelity(None), TypeError, "not None"),
        (
            lambda state: state.overlap(qs.Simulator().state(qs.Circuit(40), method="density")),
            qs.InputError,
            "ask for the fidelity",
        ),
    ],
)
def test_refusals(device, call, error, message):
    with pytest.raises(error, match=message):
        call(qs.Simulator(device).state(qs.Circuit(40).h(1)))
