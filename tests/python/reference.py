"""A simulator in NumPy, with matrices of its own, for the gates that the tests here use."""

import numpy as np

PAULI = {
    "I": np.eye(2),
    "X": np.array([[0, 1], [1, 0]]),
    "Y": np.array([[0, -1j], [1j, 0]]),
    "Z": np.diag([1, -1]),
}


def rotation(word, theta):
    """exp(-i theta P / 2), where word[0] acts on the least significant bit."""
    product = np.eye(1)
    for letter in word:
        product = np.kron(PAULI[letter], product)
    return np.cos(theta / 2) * np.eye(len(product)) - 1j * np.sin(theta / 2) * product


def random_unitary(qubits, rng):
    size = (2**qubits, 2**qubits)
    return np.linalg.qr(rng.normal(size=size) + 1j * rng.normal(size=size))[0]


def apply(state, matrix, targets, controls=(), control_values=None):
    index = np.arange(len(state))
    row = sum(((index >> qubit) & 1) << k for k, qubit in enumerate(targets))
    rest = index & ~sum(1 << qubit for qubit in targets)
    result = np.zeros(len(state), complex)
    for column in range(len(matrix)):
        source = rest | sum(((column >> k) & 1) << qubit for k, qubit in enumerate(targets))
        result += matrix[row, column] * state[source]
    for qubit, value in zip(controls, control_values or [1] * len(controls), strict=True):
        result = np.where((index >> qubit) & 1 == value, result, state)
    return result


def scramble(circuit, seed=0):
    """Adds gates of each kind to an empty circuit of four qubits or more; returns its state."""
    rng, width = np.random.default_rng(seed), circuit.num_qubits
    state = np.eye(1, 2**width, dtype=complex)[0]
    for qubit in range(width):
        theta = rng.uniform(0.5, 2.5)
        circuit.ry(theta, qubit)
        state = apply(state, rotation("Y", theta), [qubit])
    for _ in range(4):
        a, b, c, d = rng.permutation(width)[:4]
        theta, matrix = rng.uniform(-3, 3), random_unitary(2, rng)
        phases = np.exp(1j * rng.uniform(-3, 3, 4))
        circuit.unitary(matrix, [a, b], controls=[c, d], control_values=[0, 1])
        state = apply(state, matrix, [a, b], [c, d], [0, 1])
        circuit.pauli_rot(theta, "XYZ", [d, a, c]).diagonal(phases, [b, d])
        state = apply(apply(state, rotation("XYZ", theta), [d, a, c]), np.diag(phases), [b, d])
        circuit.crx(theta, b, c).cx(a, d).swap(a, b).gphase(theta)
        state = apply(apply(state, rotation("X", theta), [c], [b]), PAULI["X"], [d], [a])
        state = np.exp(1j * theta) * apply(state, np.eye(4)[[0, 2, 1, 3]], [a, b])
    return state


def random_state(qubits, rng):
    vector = rng.normal(size=2**qubits) + 1j * rng.normal(size=2**qubits)
    return vector / np.linalg.norm(vector)


def partial_trace(state, qubits):
    """Of a vector or a density matrix; qubits[0] is the least significant bit of the result."""
    width = len(state).bit_length() - 1
    kept = [width - 1 - qubit for qubit in reversed(qubits)]
    axes = kept + [axis for axis in range(width) if axis not in kept]
    rows = np.arange(len(state)).reshape([2] * width).transpose(axes).reshape(2 ** len(kept), -1)
    if state.ndim == 1:
        return state[rows] @ state[rows].conj().T
    return state[rows[:, None, :], rows[None, :, :]].sum(axis=2)


def entropy(matrix):
    values = np.linalg.eigvalsh(matrix)
    values = values[values > 1e-15]
    return -np.sum(values * np.log2(values))
