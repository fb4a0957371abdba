"""Channel: its forms and algebra beside qiskit.quantum_info, its batches, and what it refuses."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import qstride as qs
from qstride import Channel

ROWS = {
    "depolarizing": (0.3,),
    "bit_flip": (0.2,),
    "phase_flip": (0.2,),
    "amplitude_damping": (0.36,),
    "phase_damping": (0.36,),
    "pauli_channel": (0.1, 0.2, 0.3),
    "thermal_relaxation": (100, 150, 50),
    "reset_error": (0.1, 0.2),
    "pauli_error": ({"Y": 0.2},),
    "coherent_error": ([[0.6, 0.8j], [0.8j, 0.6]],),
    "kraus": ([[[1, 0], [0, 0.6]], [[0, 0.8], [0, 0]]],),
}


@pytest.fixture
def qi():
    return pytest.importorskip("qiskit.quantum_info", reason="Qiskit is the reference")


def random_kraus(seed, qubits, rank=3, shape=()):
    size, rng = 2**qubits, np.random.default_rng(seed)
    stacked = rng.normal(size=(*shape, rank * size, size, 2)) @ [1, 1j]
    return np.linalg.qr(stacked)[0].reshape(*shape, rank, size, size)


def random_state(seed, qubits):
    column = random_kraus(seed, qubits)[:, :, 0]
    return column.T @ column.conj()


def same(ours, theirs):
    ours = ours.to_superoperator() if isinstance(ours, Channel) else ours
    theirs = theirs.to_superoperator() if isinstance(theirs, Channel) else theirs
    assert np.shape(ours) == np.shape(theirs)
    assert_allclose(ours, theirs, rtol=0, atol=1e-12)


@pytest.mark.parametrize("qubits", [1, 2, 3])
def test_forms_and_figures_are_qiskits(qi, qubits):
    kraus = random_kraus(qubits, qubits)
    ours, theirs = Channel.from_kraus(kraus), qi.SuperOp(qi.Kraus(list(kraus)))
    for name, form in {"superoperator": qi.SuperOp, "choi": qi.Choi, "ptm": qi.PTM}.items():
        same(getattr(ours, f"to_{name}")(), form(theirs).data)
        same(getattr(Channel, f"from_{name}")(form(theirs).data), ours)
    assert ours.to_kraus().shape == kraus.shape
    same(qi.SuperOp(qi.Kraus(list(ours.to_kraus()))).data, ours)

    target, state = random_kraus(9, qubits, 1)[0], random_state(8, qubits)
    same(ours.apply(state), qi.DensityMatrix(state).evolve(theirs).data)
    same(ours.process_fidelity(), qi.process_fidelity(theirs))
    same(ours.average_fidelity(target), qi.average_gate_fidelity(theirs, qi.Operator(target)))
    same(
        ours.frobenius_unitarity(), np.mean(abs(qi.PTM(theirs).data[1:, 1:]) ** 2) * (4**qubits - 1)
    )
    assert ours.slogdet() == pytest.approx(np.linalg.slogdet(theirs.data))
    assert (
        1 / 4**qubits <= ours.slogdet(condition=True)[2] / np.linalg.cond(theirs.data) <= 4**qubits
    )


@pytest.mark.parametrize("places", [[1], [2, 0], [0, 1], [1, 2, 0], [0, 1, 2]])
def test_products_are_qiskits(qi, places):
    sets = random_kraus(1, 3), random_kraus(2, len(places)), random_kraus(3, 1)
    (a, b, c), (x, y, z) = map(Channel.kraus, sets), (qi.SuperOp(qi.Kraus([*k])) for k in sets)
    pairs = [(a.compose(b, places), x.compose(y, places)), (b.tensor(c), y.tensor(z))]
    for ours, theirs in [
        *pairs,
        (b**5, y**5),
        (b.tensor(c) @ c.tensor(b), y.tensor(z).dot(z.tensor(y))),
    ]:
        same(ours, theirs.data)
    for ours, theirs in pairs:
        assert ours.slogdet() == pytest.approx(np.linalg.slogdet(theirs.data))
    assert_allclose((b**-1 @ b).to_ptm(), np.eye(4 ** len(places)), atol=1e-10)
    assert (b**-2).slogdet()[1] == pytest.approx(-2 * b.slogdet()[1])


def test_a_partial_trace_starts_its_qubits_in_a_state(qi):
    whole, kept, hidden = Channel.kraus(random_kraus(1, 3)), random_state(2, 1), random_state(3, 2)
    for state in hidden, None:
        start = qi.DensityMatrix(np.kron(kept, np.eye(4) / 4 if state is None else state))
        moved = start.evolve(qi.SuperOp(whole.to_superoperator()), [1, 2, 0])
        same(whole.partial_trace([2, 0], state).apply(kept), qi.partial_trace(moved, [0, 1]).data)


@pytest.mark.parametrize("name", ROWS)
def test_each_row_acts_as_in_a_circuit(name):
    one, sim = getattr(Channel, name)(*ROWS[name]), qs.Simulator("cpu")

    def start():
        return qs.Circuit(1).ry(1, 0).t(0)

    expected = one.apply(sim.state(start(), method="density").numpy())
    for circuit, noise in [
        (getattr(start(), name)(*ROWS[name], 0), None),
        (start().channel(one, 0), None),
        (start(), qs.NoiseModel().add("t", one)),
    ]:
        same(sim.state(circuit, noise=noise, method="density").numpy(), expected)
    assert one.is_cptp() is True


def test_a_circuit_is_a_channel():
    circuit = qs.Circuit(3).h(0).ry(qs.Parameter("t"), 2).measure([2], [0]).cx(2, 1).reset(2)
    circuit.pauli_rot(0.4, "YX", [1, 0], controls=2, control_values=0).gphase(0.3, controls=0)
    noise = qs.NoiseModel().add("cx", Channel.kraus(random_kraus(1, 2)), on=[1, 0])
    job = {"noise": noise, "params": {"t": 0.7}}
    expected = qs.Simulator("cpu").state(circuit, method="density", **job).numpy()
    same(Channel.from_circuit(circuit, **job).apply(np.diag(np.eye(8)[0])), expected)


@pytest.mark.parametrize(
    "call",
    [
        *(Channel.to_ptm, Channel.to_choi, Channel.is_cptp, Channel.unitarity, Channel.twirled),
        *(Channel.frobenius_unitarity, Channel.outcome_probabilities, Channel.average_fidelity),
        lambda c: c.slogdet(condition=True)[2],
        lambda c: (c @ c).slogdet()[1],
        lambda c: Channel.kraus(c.to_kraus()),
        lambda c: c.twirled().cancellation()[0],
        lambda c: c.compose(Channel.amplitude_damping(0.2), 1) ** 3,
        lambda c: Channel.bit_flip(0.1).tensor(c).partial_trace(0),
        lambda c: c.apply(random_state(1, 2)),
    ],
)
def test_a_batch_is_its_elements(call):
    batch = Channel.from_kraus(random_kraus(4, 2, shape=(2, 3)))
    results = [[call(one) for one in row] for row in batch]
    is_channel = isinstance(results[0][0], Channel)
    expected = Channel.stack(list(map(Channel.stack, results))) if is_channel else np.array(results)
    same(call(batch), expected)
    assert np.shape(call(Channel.depolarizing([], 2)))[0] == 0


def test_parameters_broadcast():
    t1, time = np.linspace(50, 90, 300)[:, None], np.linspace(0, 10, 100)
    sign, log_abs = Channel.thermal_relaxation(t1, t2=70, time=time).slogdet()
    same(log_abs, -time / t1 - 2 * time / 70)
    assert (sign == 1).all()
    many = Channel.amplitude_damping(np.linspace(0, 1, 300))
    same(many.tensor(many)[200], many[200].tensor(many[200]))
    same(
        Channel.pauli_error({"XI": [0, 0.2]})[-1], Channel.identity().tensor(Channel.bit_flip(0.2))
    )


def test_the_widest_channel():
    wide = Channel.depolarizing(0.1, 3).tensor(Channel.depolarizing(0.2, num_qubits=2))
    assert wide.slogdet()[1] == pytest.approx(16 * 63 * np.log(0.9) + 64 * 15 * np.log(0.8))
    same(np.diag(wide.to_ptm()), np.kron([1] + [0.9] * 63, [1] + [0.8] * 15))


def test_cancellation_weights_undo_a_pauli_channel():
    noisy = Channel.pauli_error({"XZ": 0.05, "YI": 0.02, "IZ": 0.1})
    weights, overhead = noisy.cancellation()
    paulis = [Channel.pauli_error({low + high: 1}) for high in "IXYZ" for low in "IXYZ"]
    same(np.tensordot(weights, Channel.stack(paulis).to_superoperator(), 1), noisy.inverse())
    assert overhead == pytest.approx(abs(weights).sum())


def test_maps_that_are_no_channels_are_held_and_told_apart():
    transpose, lossy = Channel.from_ptm(np.diag([1, 1, -1, 1])), Channel.from_ptm(np.eye(4) / 2)
    both = Channel.stack([transpose, lossy])
    assert [both.is_cp().tolist(), both.is_tp().tolist()] == [[False, True], [True, False]]
    assert not both.is_cptp().any()
    assert Channel.from_unitary(np.array([[1, 1], [1, -1]]) * 0.7071).is_tp(1e-14)


def test_a_copy_keeps_the_determinant_of_a_long_product():
    products = Channel.depolarizing([0.1, 0.2]) ** 400
    products.to_superoperator()[:] = 0
    copy = pickle.loads(pickle.dumps(products))
    same(copy, Channel.depolarizing([1, 1]))
    assert Channel.stack([copy[0]]).slogdet()[1] == pytest.approx([1200 * np.log(0.9)])
    assert [repr(copy), repr(copy[0])] == ["<Channel: 1 qubit, batch (2,)>", "<Channel: 1 qubit>"]


ONE, TWO = Channel.bit_flip(0.1), Channel.depolarizing(0.1, 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Channel.bit_flip([[0, 0], [2, 0]]), r"bit_flip: element \(1, 0\): .* is 2"),
        (lambda: Channel.thermal_relaxation([1, np.inf], 1, 1), "t1 is inf"),
        (lambda: Channel.thermal_relaxation(1, 3, 1), "cannot exceed 2 t1"),
        (lambda: Channel.bit_flip(0.1j), "must be real"),
        (lambda: Channel.depolarizing(0.1, 6), "at most 5"),
        (lambda: Channel.kraus([np.eye(2) / 2]), "not complete"),
        (lambda: Channel.kraus(np.eye(2)), r"\(\.\.\., count, 2\^k, 2\^k\)"),
        (lambda: Channel.from_unitary([np.eye(2), np.full((2, 2), np.nan)]), r"element \(1\)"),
        (lambda: Channel.from_choi(np.triu(np.ones((4, 4)))), "Hermitian"),
        (lambda: Channel.from_ptm(np.full((4, 4), np.inf)), "not finite"),
        (lambda: Channel.from_superoperator(np.eye(8)), r"4\^k"),
        (lambda: ONE.inverse().to_kraus(), "not completely positive"),
        (lambda: ONE.compose(TWO), "acts on 2 qubits"),
        (lambda: TWO.compose(ONE, 2), "qubit 2"),
        (lambda: TWO.tensor(TWO).tensor(TWO), "is 6"),
        (lambda: TWO.partial_trace([0, 1]), "leave a qubit"),
        (lambda: TWO.partial_trace(0, np.eye(2)), "trace 1"),
        (lambda: TWO.apply(np.eye(2)), r"\(4, 4\)"),
        (lambda: ONE.process_fidelity(ONE), "must be unitary"),
        (lambda: ONE.process_fidelity(Channel.from_ptm(np.diag([1, 1, -1, 1]))), "must be unitary"),
        (lambda: ONE.non_markovianity(), "last axis is time"),
        (lambda: Channel.bit_flip([0, 0]) @ Channel.bit_flip([0] * 3), r"shapes \(3\) and \(2\)"),
        (lambda: Channel.stack([ONE, TWO]), "channel 1"),
        (lambda: Channel.from_circuit(qs.Circuit(6)), "at most 5"),
        (lambda: qs.Circuit(2).channel(TWO, 0), "acts on 2 qubits"),
        (lambda: qs.Circuit(1).channel(Channel.bit_flip([0.1]), 0), "takes one channel"),
        (lambda: qs.NoiseModel().add("x", Channel.from_ptm(np.eye(4) / 2)), "not complete"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(qs.InputError, match=words):
        call()


def test_wrong_calls():
    for args, kwargs in [((), {}), ((0.1, 1), {}), ((0.1,), {"p": 0.1}), (("0.1",), {})]:
        with pytest.raises(TypeError):
            Channel.bit_flip(*args, **kwargs)
    with pytest.raises(MemoryError, match="parts of the batch"):
        Channel.depolarizing(np.zeros(10**6), 5)
