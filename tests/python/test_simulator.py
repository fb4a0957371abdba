import collections
import pickle

import numpy as np
import pytest
from reference import scramble

import qstride as qs


@pytest.mark.parametrize("width", [3, 17])
def test_qubit_0_is_the_least_significant_everywhere(sim, width):
    circuit, bits = qs.Circuit(width).x(0), "1".zfill(width)
    result, state = sim.run(circuit, shots=5), sim.state(circuit)
    assert result.counts == state.sample(5).counts == {bits: 5}
    assert result.samples.tolist() == [[1] + [0] * (width - 1)] * 5
    assert np.flatnonzero(state.numpy()).tolist() == [1]
    assert state.amplitudes([1, 2 ** (width - 1)]) == pytest.approx([1, 0])
    assert state.probabilities([0, width - 1]) == pytest.approx([0, 1, 0, 0])


def test_a_result_says_what_ran(sim):
    result = sim.run(qs.family("qv", 6), seed=2**64 - 1)
    assert (result.device, result.precision) == (sim.device, sim.precision)
    assert (result.num_qubits, result.shots, result.seed) == (6, 1024, 2**64 - 1)
    assert result.passes >= 1
    assert set(result.timing_ms) == {"allocate", "simulate", "readout"}
    assert result.timing_ms["simulate"] > 0


def test_auto_keeps_a_small_job_on_the_cpu():
    assert qs.Simulator().run(qs.Circuit(2).h(0).cx(0, 1)).device == "cpu"


def test_shots_follow_the_probabilities(sim):
    circuit, shots = qs.Circuit(5), 200_000
    expected = abs(scramble(circuit)) ** 2
    result = sim.run(circuit, shots, seed=1)
    drawn = result.samples @ (1 << np.arange(5))
    assert result.counts == collections.Counter(f"{index:05b}" for index in drawn)
    deviation = np.bincount(drawn, minlength=32) - shots * expected
    assert np.all(abs(deviation) < 5 * np.sqrt(shots * expected) + 1)


def test_the_reported_seed_repeats_a_run_at_any_thread_count(device):
    circuit = qs.family("qv", 18)
    one, three = (qs.Simulator(device, threads=threads) for threads in (1, 3))
    first, second = one.run(circuit), one.run(circuit)
    assert first.counts != second.counts
    np.testing.assert_array_equal(three.run(circuit, seed=first.seed).samples, first.samples)


def test_counts_cover_all_classical_bits(sim):
    circuit = qs.Circuit(3, num_clbits=70).x(2).h(1).measure([2, 0], [68, 1])
    result = sim.run(circuit, shots=3)
    assert result.counts == {"01" + "0" * 68: 3}
    assert result.samples.shape == (3, 70)


def test_no_shots(sim):
    result = sim.run(qs.Circuit(2), shots=0)
    assert (result.counts, result.samples.shape) == ({}, (0, 2))


def test_a_result_pickles(sim):
    result = sim.run(qs.family("qv", 4), shots=50)
    other = pickle.loads(pickle.dumps(result))
    for name in (name for name in dir(result) if not name.startswith("_")):
        np.testing.assert_equal(getattr(other, name), getattr(result, name), err_msg=name)


def test_a_plan_matches_its_run(sim):
    circuit = qs.family("qv", 18)
    plan = sim.plan(circuit)
    assert (plan.num_qubits, plan.gates, plan.device) == (18, len(circuit), sim.device)
    assert plan.passes == sim.run(circuit).passes
    assert plan.fits
    assert plan.bytes_needed >= sim.state(circuit).numpy().nbytes
    assert (plan.floor_ms is None) == (sim.device == "cpu")


def test_too_large_a_state_is_refused_and_the_next_run_works(sim):
    circuit = qs.family("hea", 40)
    needed = 2**40 * {"double": 16, "single": 8}[sim.precision]
    assert not sim.plan(circuit).fits
    with pytest.raises(MemoryError, match=rf"{needed} bytes.*\d+ bytes\) free") as error:
        sim.run(circuit)
    assert error.type is qs.ResourceError
    assert sim.run(qs.Circuit(2).x(1)).counts == {"10": 1024}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qs.Simulator("tpu"), "tpu.*gpu"),
        (lambda: qs.Simulator(precision="half"), "half.*single"),
        (lambda: qs.Simulator(threads=-1), "threads is -1, but must be at least 0"),
        (lambda: qs.Simulator().run(qs.Circuit(1), shots=-1), "shots is -1"),
        (lambda: qs.Simulator().run(qs.Circuit(1), shots=10**30), "at most 1000000000"),
        (lambda: qs.Simulator().run(qs.Circuit(1), seed=-1), "seed is -1"),
        (lambda: qs.Simulator().run(qs.Circuit(1), seed=2**64), "seed is 18446744073709551616"),
    ],
)
def test_a_wrong_value_is_refused(call, message):
    with pytest.raises(qs.InputError, match=message):
        call()
