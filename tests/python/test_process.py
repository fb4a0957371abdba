"""The module within a long-lived process: threads, signals, memory, and a bare machine."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import qstride as qs


@contextlib.contextmanager
def interrupted():
    """Expects Ctrl-C, which a Python thread sends, and can only while the GIL is free."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)


def test_ctrl_c_stops_a_run_and_the_simulator_is_reusable(device, endless):
    sim = qs.Simulator(device)
    with interrupted():
        sim.run(endless)
    assert sim.run(qs.Circuit(2).x(0)).counts == {"01": 1024}


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_tensor_operations_on_the_cpu(threads):
    """Each would take many minutes, on operands that take no memory."""

    def ones(*shape):
        return np.broadcast_to(1.0, shape)

    with interrupted():
        qs.tensor.contract("ak,bk", ones(4096, 2**21), ones(4096, 2**21), threads=threads)
    with interrupted():
        qs.tensor.reduce(ones(2**22, 2**20), 1, threads=threads)
    with interrupted():
        qs.tensor.slogdet(ones(2**20, 200, 200), threads=threads)
    assert qs.tensor.reduce(ones(2**14, 2**14), threads=threads) == 2**28


def test_a_state_stopped_half_way_says_so(device, endless):
    state = qs.Simulator(device).state(qs.Circuit(endless.num_qubits))
    with interrupted():
        state.apply(endless)
    with pytest.raises(qs.InputError, match="lost"):
        state.amplitudes([0])


def test_a_circuit_may_grow_while_other_threads_run_it(device):
    sim, circuit = qs.Simulator(device), qs.Circuit(14).x(3)
    with ThreadPoolExecutor(3) as pool:
        runs = []
        for _ in range(40):
            runs.append(pool.submit(sim.run, circuit, 4))
            for qubit in list(range(13)) * 20:
                circuit.cz(qubit, qubit + 1)
    assert [run.result().counts for run in runs] == [{f"{8:014b}": 4}] * 40
    assert len(circuit) == 1 + 40 * 13 * 20


def test_threads_take_turns_on_a_state(device):
    state = qs.Simulator(device).state(qs.Circuit(16))
    turn = qs.Circuit(16).ry(0.01, 15)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: state.apply(turn).num_qubits, range(100))) == {16}
    assert state.amplitudes(0) == pytest.approx([0.8775825618903728])  # cos(1 / 2)


def test_memory_stays_flat_over_ten_thousand_runs(device):
    sim = qs.Simulator(device)

    def used_after(runs):
        for _ in range(runs):
            circuit = qs.Circuit(10).h(0).cx(0, 9).unitary([[0, 1], [1, 0]], [4])
            result = sim.run(circuit, shots=200)
            assert len(result.counts) == len(sim.state(circuit).probabilities([0])) == 2
            assert result.samples.shape == (200, 10)
        resident = int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
        return resident - (qs.info().gpu.free_bytes if device == "gpu" else 0)

    before = used_after(500)
    assert used_after(10_000) - before < 2 * 2**20


def test_it_needs_no_gpu_and_no_other_simulator():
    script = """if True:
        import sys
        sys.modules.update(dict.fromkeys(["qiskit", "cirq", "torch"]))
        import qstride as qs
        assert qs.info().gpu is None
        result = qs.Simulator().run(qs.family("qft", 20))
        try:
            qs.Simulator("gpu")
        except RuntimeError as error:
            print(result.device, type(error).__name__, qs.info().no_gpu_reason in str(error))
    """
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.check_output([sys.executable, "-c", script], env=hidden, text=True)
    assert output == "cpu DeviceError True\n"
