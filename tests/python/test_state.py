import ctypes

import numpy as np
import pytest
from reference import apply, rotation, scramble

import qstride as qs


@pytest.fixture(params=[4, 17])
def pair(request, sim):
    """A state within one tile or beyond it, and NumPy's."""
    circuit = qs.Circuit(request.param)
    expected = scramble(circuit)
    return sim.state(circuit.measure_all()), expected


def assert_near(found, expected, atol):
    assert np.linalg.norm(found - expected) < atol


def test_numpy_and_save_give_the_whole_state(pair, atol, tmp_path):
    state, expected = pair
    state.save(tmp_path / "state.npy")
    for array in (state.numpy(), np.load(tmp_path / "state.npy")):
        assert array.dtype == {"double": np.complex128, "single": np.complex64}[state.precision]
        assert_near(array, expected, atol)
    assert [path.name for path in tmp_path.iterdir()] == ["state.npy"]


def test_amplitudes(pair, atol):
    state, expected = pair
    indices = np.array([len(expected) - 1, 0, 5, 5])
    assert_near(state.amplitudes(indices), expected[indices], atol)


def test_probabilities(pair, atol):
    state, expected = pair
    top, index = state.num_qubits - 1, np.arange(len(expected))
    outcome = (index >> top) + 2 * (index & 1) + 4 * (index >> 2 & 1)
    assert_near(state.probabilities([top, 0, 2]), np.bincount(outcome, abs(expected) ** 2), atol)
    assert_near(state.probabilities(), abs(expected) ** 2, atol)


@pytest.mark.parametrize("width", [4, 15])
def test_every_call_sees_the_gates_that_were_applied_one_by_one(sim, atol, width):
    """A GPU is not waited for after such a gate."""
    whole = qs.Circuit(width)
    scramble(whole)
    state = sim.state(whole)
    readers = [
        lambda: state.numpy(),
        lambda: state.amplitudes(range(2**width)),
        lambda: np.from_dlpack(state, device="cpu", copy=True),
        lambda: qs.Simulator("cpu").state(qs.Circuit(width), initial_state=state).numpy(),
        lambda: state.timing_ms["simulate"] > 0 and state.numpy(),
    ]
    for read in readers:
        for turn in range(40):
            state.apply(qs.Circuit(width).ry(0.1 * turn, turn % width))
            whole.ry(0.1 * turn, turn % width)
        assert_near(read(), qs.Simulator("cpu").state(whole).numpy(), 10 * atol)


def test_apply_works_in_place_and_sampling_changes_nothing(pair, atol):
    state, expected = pair
    assert state.sample(100, seed=3).counts == state.sample(100, seed=3).counts
    assert state.apply(qs.Circuit(3).rxx(0.4, 0, 2)) is state
    assert_near(state.numpy(), apply(expected, rotation("XX", 0.4), [0, 2]), atol)


def test_data_ptr_restores_natural_order(pair, atol):
    state, expected = pair
    address, array = state.data_ptr(), state.numpy()
    assert_near(array, expected, atol)
    if state.device == "cpu":
        assert ctypes.string_at(address, array.nbytes) == array.tobytes()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda state: state.amplitudes([-1]), "an index is -1"),
        (lambda state: state.amplitudes([8]), r"\b8\b"),
        (lambda state: state.probabilities([3]), "qubit 3"),
        (lambda state: state.probabilities([-1]), "qubit -1"),
        (lambda state: state.probabilities([1, 1]), "qubit 1.*twice"),
        (lambda state: state.sample(-5), "shots is -5"),
        (lambda state: state.apply(qs.Circuit(4).x(3)), "4 qubits"),
        (lambda state: state.save("absent/state.npy"), "absent/state.npy"),
    ],
)
def test_a_wrong_value_is_refused_and_changes_nothing(device, call, message):
    state = qs.Simulator(device).state(qs.Circuit(3).x(1))
    with pytest.raises(qs.InputError, match=message):
        call(state)
    assert state.sample(1).counts == {"010": 1}
