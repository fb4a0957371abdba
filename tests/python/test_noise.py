"""Noise models built in code, and the options that take one."""

import json
import math
import pickle

import numpy as np
import pytest
from distributions import assert_follows

import qstride as qs

pytestmark = pytest.mark.filterwarnings("error::qstride.NoiseWarning")

X = np.array([[0, 1], [1, 0]])
MISREADS_ONE = [[1, 0], [0.2, 0.8]]


def counts(sim, circuit, noise=None):
    return sim.run(circuit, shots=20000, seed=1, noise=noise).counts


@pytest.mark.parametrize(
    ("channel", "argument", "on", "expected"),
    [
        ("depolarizing", 0.4, None, {"11": 0.7, "00": 0.1, "01": 0.1, "10": 0.1}),
        ("depolarizing", 0.4, 1, {"11": 0.8, "01": 0.2}),
        ("bit_flip", 0.1, None, {"11": 0.81, "01": 0.09, "10": 0.09, "00": 0.01}),
        ("pauli_error", {"XZ": 0.3}, None, {"11": 0.7, "10": 0.3}),
        ("pauli_error", {"XZ": 0.3}, [1, 0], {"11": 0.7, "01": 0.3}),
        ("coherent_error", np.kron(X, np.eye(2)), None, {"01": 1}),
        ("kraus", [0.6 * X, 0.8 * np.eye(2)], 0, {"11": 0.64, "10": 0.36}),
    ],
)
def test_a_rule_puts_its_channel_on_the_places_of_its_gate(sim, channel, argument, on, expected):
    model = qs.NoiseModel().add("cx", channel, argument, on=on)
    circuit = qs.Circuit(2).x(0).cx(0, 1)
    assert_follows(counts(sim, circuit, model), expected)
    assert counts(sim, model.apply(circuit)) == counts(sim, circuit, model)


def test_errors_stand_inline(sim):
    circuit = qs.Circuit(3).reset_error(0, 0.5, 0).pauli_error({"XI": 1}, [1, 2])
    circuit.coherent_error(X, 2).delay(2, unit="us").measure_all().readout_error(MISREADS_ONE, 2)
    assert_follows(counts(sim, circuit), {"110": 0.4, "111": 0.4, "010": 0.1, "011": 0.1})


def test_a_label_takes_the_place_of_the_name(sim):
    model = qs.NoiseModel().add("mine", "bit_flip", 0.25).add("unitary", "bit_flip", 1)
    circuit = qs.Circuit(2).unitary(X, [0], label="mine").unitary(X, [1])
    assert_follows(
        counts(sim, pickle.loads(pickle.dumps(circuit)), model), {"01": 0.75, "00": 0.25}
    )


def test_a_readout_error_keeps_a_run_static(sim):
    model = qs.NoiseModel().add_readout(MISREADS_ONE)
    for circuit in qs.Circuit(127).x(101), qs.Circuit(127).x(101).measure_all():
        result = sim.run(circuit, shots=20000, seed=1, noise=model)
        assert result.method == "statevector"
        assert_follows(result.counts, {f"{1 << 101:0127b}": 0.8, "0" * 127: 0.2})


def test_idle_qubits_of_a_scheduled_circuit_take_no_memory(sim):
    model = qs.NoiseModel(dt=1e-6).add_relaxation(100e-6, 150e-6)
    circuit = qs.Circuit(127).delay(7).x(101).delay(50).measure([101, 5], [0, 1]).delay(9)
    survives = math.exp(-0.5)
    assert_follows(counts(sim, circuit, model), {"01": survives, "00": 1 - survives})
    assert sim.plan(circuit, noise=model).bytes_needed < 1 << 20


def test_an_observable_sees_the_noise_of_a_last_reset(sim):
    model = qs.NoiseModel().add("reset", "bit_flip", 1).add_readout(MISREADS_ONE)
    circuit = qs.Circuit(2).h(0).measure(0, 0).reset(0)
    assert sim.expectation(circuit, "Z0 Z1", noise=model) == pytest.approx(-1, abs=1e-5)


def test_a_rule_that_matches_nothing_warns():
    model = qs.NoiseModel().add("x", "bit_flip", 0.1).add("cx", "bit_flip", 0.1, qubits=[1, 0])
    circuit = qs.Circuit(2).x(0).cx(0, 1)
    for call in qs.Simulator().run, qs.Simulator().plan:
        with pytest.warns(qs.NoiseWarning, match=r'"cx" on qubits \(1, 0\)') as caught:
            call(circuit, noise=model)
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(qs.NoiseWarning):
        model.apply(circuit)


def test_a_model_survives_its_dict_a_file_and_pickle(tmp_path):
    model = qs.NoiseModel(dt=5e-10).add(["h", "x"], "thermal_relaxation", 100, 150, 1)
    model.add("cx", "coherent_error", np.diag([1, 1j]), qubits=[0, 1], on=1)
    model.add_readout(MISREADS_ONE, 1).add_relaxation(1e-4, 1e-4, 0)
    (tmp_path / "m.json").write_text(model.to_json())
    circuit = qs.Circuit(2).h(0).cx(0, 1).delay(4000)
    expected = counts(qs.Simulator(), circuit, model)
    for same in model.to_dict(), tmp_path / "m.json", pickle.loads(pickle.dumps(model)):
        assert counts(qs.Simulator(), circuit, same) == expected


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda m: m.add("x", "thermal_relaxation", 1, 3, 1), "thermal_relaxation: t2"),
        (lambda m: m.add("x", "bit_flip", math.nan), "finite"),
        (lambda m: m.add("x", "bitflip", 0.1), 'did you mean "bit_flip"'),
        (lambda m: m.add("x", "coherent_error", [[1, 1], [0, 1]]), "not unitary"),
        (lambda m: m.add("cx", "bit_flip", 0.1, qubits=[1, 1]), "twice"),
        (lambda m: m.add_readout([[0.9, 0.2], [0.1, 0.8]]), "sums to 1.1"),
        (lambda m: m.add_relaxation(1, 3), "t2"),
        (lambda m: m.add("x", "pauli_error", {"XX": 1}).apply(qs.Circuit(1).x(0)), r"ops\[0\]"),
    ],
)
def test_a_wrong_rule_is_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build(qs.NoiseModel())


def test_the_command_writes_warnings_to_standard_error(command, tmp_path):
    file = tmp_path / "m.json"
    file.write_text(qs.NoiseModel().add("x", "bit_flip", 1).add("y", "bit_flip", 1).to_json())
    done = command("run", "-", "--noise", file, "--json", stdin=qs.Circuit(1).x(0))
    assert json.loads(done.stdout)["counts"] == {"0": 1024}
    assert done.stderr.startswith("qstride: warning: 1 rule")
    assert command("plan", "-", "--noise", file, stdin=qs.Circuit(1).x(0)).stderr == done.stderr

    refused = command("run", "-", "--noise", file, "--amplitudes", 0, stdin=qs.Circuit(1).x(0))
    assert refused.returncode == 2
    assert "the noise of ops[0]" in refused.stderr
    assert command("run", "-", "--noise", tmp_path / "no", stdin=qs.Circuit(1)).returncode == 2
