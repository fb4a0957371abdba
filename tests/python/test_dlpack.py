"""States as the arrays of NumPy, PyTorch and CuPy."""

import gc
import signal

import numpy as np
import pytest
from reference import apply, rotation, scramble

import qstride as qs


@pytest.fixture
def own_sim(library, precision):
    return qs.Simulator("gpu" if library.on_gpu else "cpu", precision)


def address(array):
    if isinstance(array, np.ndarray):
        return array.ctypes.data
    return array.data_ptr() if hasattr(array, "data_ptr") else array.data.ptr


@pytest.mark.parametrize("width", [4, 17])
def test_an_array_is_the_state_and_outlives_it(library, precision, atol, width):
    sim = qs.Simulator("gpu" if library.on_gpu else "cpu", precision)
    circuit = qs.Circuit(width)
    expected = scramble(circuit)
    state = sim.state(circuit)
    array = library.module.from_dlpack(state)
    assert address(array) == state.data_ptr() == address(library.module.from_dlpack(state))
    np.testing.assert_allclose(library.get(array), expected, atol=atol)

    state.apply(qs.Circuit(4).x(0).swap(1, 3).rxx(0.4, 0, 2))
    expected = apply(apply(expected, np.eye(2)[::-1], [0]), np.eye(4)[[0, 2, 1, 3]], [1, 3])
    expected = apply(expected, rotation("XX", 0.4), [0, 2])
    np.testing.assert_allclose(library.get(array), expected, atol=atol)

    del state
    sim.state(qs.family("qft", width)).numpy()
    del sim
    gc.collect()
    np.testing.assert_allclose(library.get(array), expected, atol=atol)


def test_idle_qubits_are_in_the_array_and_the_state_sees_writes(library, own_sim):
    state = own_sim.state(qs.Circuit(15).x(1))
    array = library.module.from_dlpack(state)
    state.apply(qs.Circuit(15).x(14))
    assert np.flatnonzero(library.get(array)).tolist() == [2**14 + 2]
    array *= 1j
    assert state.amplitudes([2**14 + 2]) == 1j


def test_a_density_matrix_stays_in_place_through_branches(library, own_sim, atol):
    first = qs.Circuit(3).h(0).cx(0, 2).depolarizing(0.2, [2])
    state = own_sim.state(first, method="density")
    array = library.module.from_dlpack(state)

    def feedback(circuit):
        return circuit.ry(1, 1).measure(0, 0).begin_if(0).x(1).end().h(0)

    state.apply(feedback(qs.Circuit(3)))
    expected = own_sim.state(feedback(first), method="density").numpy()
    np.testing.assert_allclose(library.get(array), expected, atol=atol)


def test_work_on_the_consumers_stream_ends_before_the_state_changes(library, own_sim):
    if library.name != "torch-gpu":
        pytest.skip("needs PyTorch's streams")
    torch = library.module
    state = own_sim.state(qs.Circuit(16).x(3))
    with torch.cuda.stream(torch.cuda.Stream()):
        array = torch.from_dlpack(state)
        before, late = torch.empty_like(array), torch.zeros_like(array)
        torch.cuda._sleep(50_000_000)
        before.copy_(array)
        state.apply(qs.Circuit(16).x(0))
        assert (before[8].item(), array[9].item()) == (1, 1)
        torch.cuda._sleep(50_000_000)
        late.copy_(array)
        assert own_sim.run(qs.Circuit(16), 1, initial_state=late).counts == {f"{9:016b}": 1}


def test_a_late_write_to_a_dropped_state_does_not_reach_the_next(library, own_sim):
    if library.name != "torch-gpu":
        pytest.skip("needs PyTorch's streams")
    torch, circuit = library.module, qs.Circuit(16).x(3)
    with torch.cuda.stream(torch.cuda.Stream()):
        array = torch.from_dlpack(own_sim.state(circuit))
        array.fill_(0)  # Loading its kernel may wait for the card.
        torch.cuda._sleep(50_000_000)
        array.fill_(7)
        del array
    state = own_sim.state(circuit, initial_state=np.eye(1, 2**16)[0])
    torch.cuda.synchronize()
    assert np.flatnonzero(state.numpy()).tolist() == [8]


@pytest.mark.parametrize("method", ["auto", "density"])
def test_an_array_outlives_a_state_that_was_stopped(method):
    def stop(*_):
        raise KeyboardInterrupt

    width = 11 if method == "density" else 21
    layers = qs.family("qv", width).to_dict()["ops"]
    long = qs.Circuit.from_dict({"num_qubits": width, "ops": layers * 20})
    state = qs.Simulator("cpu", threads=1).state(qs.Circuit(width), method=method)
    array = np.from_dlpack(state)
    previous = signal.signal(signal.SIGALRM, stop)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    with pytest.raises(KeyboardInterrupt):
        state.apply(long)
    signal.signal(signal.SIGALRM, previous)
    del state
    assert np.isfinite(array).all()


def test_the_arguments_of_the_protocol(device):
    state = qs.Simulator(device).state(qs.Circuit(2).x(1))
    assert state.__dlpack_device__() == ({"cpu": 1, "gpu": 2}[device], 0)
    assert '"dltensor"' in repr(state.__dlpack__())
    assert '"dltensor"' in repr(state.__dlpack__(max_version=(0, 8), stream=-1))
    assert '"dltensor_versioned"' in repr(state.__dlpack__(max_version=(1, 1)))
    copy = np.from_dlpack(state, device="cpu", copy=True)
    state.apply(qs.Circuit(1).x(0))
    assert copy.tolist() == [0, 0, 1, 0]
    with pytest.raises(BufferError, match=r"not to \(10, 0\)"):
        state.__dlpack__(dl_device=(10, 0))
    with pytest.raises(ValueError, match="stream must be None"):
        state.__dlpack__(dl_device=(1, 0), stream=1)
    if device == "gpu":
        with pytest.raises(BufferError, match="only as a copy"):
            state.__dlpack__(dl_device=(1, 0), copy=False)


def test_a_copy_on_the_same_device(library, own_sim):
    class Copying:
        def __dlpack__(self, **options):
            return state.__dlpack__(**{**options, "copy": True})

        def __dlpack_device__(self):
            return state.__dlpack_device__()

    state = own_sim.state(qs.Circuit(2).x(1))
    copy = library.module.from_dlpack(Copying())
    assert own_sim.state(qs.Circuit(2), initial_state=Copying()).fidelity(state) == 1
    state.apply(qs.Circuit(1).x(0))
    assert library.get(copy).tolist() == [0, 0, 1, 0]


def test_a_state_too_wide_to_export_is_refused():
    with pytest.raises(MemoryError, match="spans every qubit"):
        np.from_dlpack(qs.Simulator("cpu").state(qs.Circuit(100).h(0)))
