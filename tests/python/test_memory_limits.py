"""Too little memory, on the host or on the card, is an error that a program survives."""

import contextlib
import json
import os
import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tensor_libraries import Library

import qstride as qs

MIB = 2**20
LIMITS = pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])


def ghz(qubits):
    circuit = qs.Circuit(qubits).h(0)
    for qubit in range(1, qubits):
        circuit.cx(qubit - 1, qubit)
    return circuit


@LIMITS
def test_the_command_under_a_limit(command, limit):
    def limited(*args, stdin=""):
        def apply():
            resource.setrlimit(getattr(resource, limit), (400 * MIB, 400 * MIB))

        return command(*args, "--device", "cpu", "--json", stdin=stdin, preexec_fn=apply)

    assert not json.loads(limited("plan", "-", stdin=ghz(25)).stdout)["fits"]
    refused = limited("run", "-", stdin=ghz(25))
    needed, free = map(int, re.findall(r"(\d+) bytes", refused.stderr))
    assert (refused.returncode, needed) == (3, 512 * MIB)
    assert 200 * MIB < free < 400 * MIB
    # The stacks of all these threads do not fit either.
    done = limited("run", "-", "--threads", 256, stdin=ghz(23))
    assert done.returncode == 3 or len(json.loads(done.stdout)["counts"]) == 2
    assert len(json.loads(limited("run", "-", "--threads", 2, stdin=ghz(23)).stdout)["counts"]) == 2


@LIMITS
def test_python_under_a_limit(limit):
    script = """if True:
        import re, resource, sys
        import numpy as np, qstride as qs
        key = {"RLIMIT_AS": "VmSize", "RLIMIT_DATA": "VmData"}[sys.argv[1]]
        used = int(re.search(key + r":\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
        resource.setrlimit(getattr(resource, sys.argv[1]), (used + 200 * 2**20, -1))
        sim, bell = qs.Simulator("cpu", threads=1), qs.Circuit(2).h(0).cx(0, 1)
        ones = np.broadcast_to(1.0, 2**13)
        for call in (
            lambda: sim.run(qs.family("hea", 24)),
            lambda: sim.run(qs.family("hea", 12), method="density"),
            lambda: sim.run(bell, shots=10**8),
            lambda: sim.state(qs.Circuit(24)).numpy(),
            lambda: sim.gradient(qs.family("qv", 24).rx(qs.Parameter("t"), 0), "Z0", {"t": 1}),
            lambda: qs.tensor.contract("a,b->ab", ones, ones),
        ):
            try:
                call()
            except MemoryError:
                print(len(sim.run(bell).counts), end="")
        noisy = qs.family("hea", 12).amplitude_damping(0.1, 0).h(0)
        print("", sim.run(noisy, shots=10).method)
    """
    output = subprocess.check_output([sys.executable, "-c", script, limit], text=True)
    assert output == "222222 trajectories\n"


@pytest.fixture
def leave_free():
    """Fills the card but for so many bytes, until the test ends."""
    runtime = Library("cupy").module.cuda.runtime
    if not os.environ.get("QSTRIDE_OWN_GPU"):
        pytest.skip("it fills the GPU; set QSTRIDE_OWN_GPU=1 if nothing else uses that")
    with contextlib.ExitStack() as held:

        def fill(left):
            qs.Simulator("gpu").run(ghz(16))
            while (surplus := qs.info().gpu.free_bytes - left) > 4 * MIB:
                held.callback(runtime.free, runtime.malloc(surplus // 2))

        yield fill


def test_a_state_that_just_fits_the_card_can_be_read(leave_free, tmp_path):
    leave_free(1024 * MIB + 100 * MIB)
    sim = qs.Simulator("gpu")
    assert not sim.plan(ghz(27)).fits
    with pytest.raises(qs.ResourceError, match=rf"{2048 * MIB} bytes.*GPU has 1\.\d+ GiB"):
        sim.run(ghz(27))
    state = sim.state(ghz(26))
    with pytest.raises(qs.ResourceError):
        sim.state(ghz(24))
    assert set(state.sample(10**6).counts) == {"0" * 26, "1" * 26}
    assert state.probabilities([0, 25]) == pytest.approx([0.5, 0, 0, 0.5])
    assert state.expectation("Z0 Z25") == pytest.approx(1)
    assert state.entropy([3]) == pytest.approx(1)
    assert np.flatnonzero(state.numpy()).tolist() == [0, 2**26 - 1]


def test_branches_and_rows_make_do_with_room_for_one_state(leave_free):
    leave_free(256 * MIB + 100 * MIB)
    sim = qs.Simulator("gpu")
    measured = ghz(24).measure(0, 0).x(0).measure(0, 1).measure(23, 2)
    assert set(sim.run(measured, shots=100, seed=1).counts) == {"010", "101"}
    noisy = ghz(24).bit_flip(0.5, 0).cx(23, 0).measure(0, 0)
    assert set(sim.run(noisy, shots=100, seed=1).counts) == {"0", "1"}
    turned, angles = ghz(24).rx(qs.Parameter("t"), 0), np.arange(4.0)
    assert sim.expectation(turned, "Z0 Z23", {"t": angles}) == pytest.approx(np.cos(angles))


def test_what_a_sweep_keeps_for_the_next_counts_as_free(leave_free):
    sim = qs.Simulator("gpu")
    sim.expectation(ghz(24).rx(qs.Parameter("t"), 0), "Z0", {"t": np.arange(2.0)})
    leave_free(512 * MIB + 100 * MIB)
    assert Library("cupy").module.cuda.runtime.memGetInfo()[0] < 512 * MIB
    assert sim.plan(ghz(25)).fits
    assert sim.state(ghz(25)).expectation("Z0 Z24") == pytest.approx(1)


def test_the_memory_of_a_dropped_state_serves_one_of_another_size(leave_free):
    leave_free(256 * MIB + 60 * MIB)
    sim = qs.Simulator("gpu")
    sim.run(ghz(23))
    assert sim.state(ghz(24)).expectation("Z0 Z23") == pytest.approx(1)
    sim.run(ghz(23))
    assert sim.plan(ghz(24)).fits


def test_the_memory_of_a_dropped_state_serves_a_sweep(leave_free):
    leave_free(256 * MIB + 100 * MIB)
    sim = qs.Simulator("gpu")
    sim.run(ghz(23))
    turned, angles = ghz(24).rx(qs.Parameter("t"), 0), np.arange(2.0)
    assert sim.expectation(turned, "Z0 Z23", {"t": angles}) == pytest.approx(np.cos(angles))


def test_threads_that_overfill_the_card_get_a_state_or_an_error(leave_free):
    leave_free(2 * 256 * MIB + 100 * MIB)

    def state(_):
        with contextlib.suppress(qs.ResourceError):
            return qs.Simulator("gpu").state(ghz(24))
        return None

    with ThreadPoolExecutor(6) as pool:
        states = [each for each in pool.map(state, range(6)) if each is not None]
    assert [each.expectation("Z0 Z23") for each in states] == pytest.approx([1, 1])


def test_a_card_without_room_to_start_leaves_auto_the_cpu(leave_free, command):
    circuit = qs.family("qv", 30)
    assert json.loads(command("plan", "-", "--json", stdin=circuit).stdout)["device"] == "gpu"
    leave_free(50 * MIB)
    assert json.loads(command("plan", "-", "--json", stdin=circuit).stdout)["device"] == "cpu"
    refused = command("run", "-", "--device", "gpu", stdin=ghz(2))
    assert (refused.returncode, "memory" in refused.stderr) == (3, True), refused.stderr
