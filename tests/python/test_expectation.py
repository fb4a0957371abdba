"""Expectation values of pure states, through the module and the command."""

import json
import pickle

import numpy as np
import pytest
from reference import PAULI, apply, scramble

import qstride as qs


def mean(state, pauli):
    image = state
    for word in pauli.split():
        image = apply(image, PAULI[word[0]], [int(word[1:])])
    return np.vdot(state, image).real


@pytest.mark.parametrize("width", [4, 15])
def test_pauli_strings_and_sums_match_numpy(sim, atol, width):
    circuit, rng = qs.Circuit(width), np.random.default_rng(width)
    state = scramble(circuit)
    strings = [
        " ".join(f"{rng.choice(list('IXYZ'))}{q}" for q in rng.permutation(width)[: 1 + i % 4])
        for i in range(40)
    ]
    expected = np.array([mean(state, pauli) for pauli in strings])
    assert np.count_nonzero(abs(expected) > 0.01) > 10
    np.testing.assert_allclose(sim.state(circuit).expectation(strings), expected, atol=atol)
    weighted = dict(zip(strings, rng.normal(size=40), strict=True)) | {"": -1.5 + 0j}
    total = sum(weight.real * mean(state, pauli) for pauli, weight in weighted.items())
    value, error = sim.expectation(circuit.measure_all(), weighted, standard_error=True)
    assert (value, error) == (pytest.approx(total, abs=10 * atol), 0)


def test_many_directions_of_a_large_state(sim, atol):
    """Pairs of neighbours are entangled, so a term's value is a product over the pairs."""
    rng, width = np.random.default_rng(5), 22
    circuit, pairs = qs.Circuit(width), []
    for low in range(0, width, 2):
        first, second = rng.uniform(0, 3, (2, 3))
        circuit.u(*first, low).cx(low, low + 1).u(*second, low + 1)
        pairs.append(qs.Simulator("cpu").state(qs.Circuit(2).u(*first, 0).cx(0, 1).u(*second, 1)))
    strings, expected = [], []
    for group in range(30):
        moved, read = np.split(rng.permutation(width)[:6], [1 + group % 3])
        for _ in range(1 + group % 9):
            letters = {q: rng.choice(["X", "Y"]) for q in moved} | {rng.choice(read): "Z"}
            strings.append(" ".join(f"{letter}{q}" for q, letter in letters.items()))
            parts = [[f"{p}{q % 2}" for q, p in letters.items() if q // 2 == i] for i in range(11)]
            values = [mean(s.numpy(), " ".join(part)) for s, part in zip(pairs, parts, strict=True)]
            expected.append(np.prod(values))
    assert np.count_nonzero(np.abs(expected) > 0.01) > 20
    np.testing.assert_allclose(sim.expectation(circuit, strings), expected, atol=atol)


def test_idle_qubits_are_in_state_zero(sim, atol):
    bell = qs.Circuit(127).h(3).cx(3, 101).x(7)
    strings = ["Z3 Z101", "Z50", "X50", "Y3 Y101", "X3 X101 Y50", "Z7", "X7"]
    np.testing.assert_allclose(sim.expectation(bell, strings), [1, 1, 0, -1, 0, -1, 0], atol=atol)


def test_a_result_that_was_pickled_without_a_method_loads():
    result, copy = qs.Simulator().run(qs.Circuit(1).h(0)), qs.Result.__new__(qs.Result)
    copy.__setstate__(result.__getstate__()[:11])
    assert (copy.counts, copy.method, copy.expectations) == (result.counts, "statevector", [])


def test_a_result_keeps_its_values_when_pickled():
    result = qs.Simulator().run(qs.Circuit(1).x(0), observables=["Z0", {}])
    copy = pickle.loads(pickle.dumps(result))
    assert (copy.method, copy.expectations, copy.standard_errors) == (
        "statevector",
        [-1, 0],
        [0, 0],
    )


@pytest.mark.parametrize(
    ("observable", "words"),
    [
        ("XZ", 'write it like "X0 Z3"'),
        ("X", '"X" is not one of'),
        ("X-1", '"X-1" is not one of'),
        ("X99999999999", "is not one of"),
        ("Q0", '"Q0" is not one of'),
        ("X0 Z0", "qubit 0 is named twice"),
        ("Z0 I2", "qubit 2 is out of range: there are qubits 0 to 1"),
        ({"Z0": float("nan")}, "use a finite number"),
        ({"Z0": np.complex128(1j)}, "must be real"),
    ],
)
def test_a_wrong_observable_is_refused(observable, words):
    with pytest.raises(qs.InputError, match=words):
        qs.Simulator().expectation(qs.Circuit(2), observable)


@pytest.mark.parametrize("observable", [None, 3, [3], {3: 1}, {"Z0": "1"}])
def test_an_observable_of_the_wrong_type_is_refused(observable):
    with pytest.raises(TypeError):
        qs.Simulator().state(qs.Circuit(2)).expectation(observable)


def test_the_command_reports_strings_and_then_files(command, tmp_path):
    file = tmp_path / "energy.json"
    file.write_text('[{"Z0 Z1": 0.5, "": -2}, "Y0 Y1"]')
    args = ["run", "-", "--observable", file, "--expect", "X0 X1", "--expect", "Z1"]
    bell = qs.Circuit(2).h(0).cx(0, 1)
    output = json.loads(command(*args, "--json", stdin=bell).stdout)
    assert output["expectations"] == pytest.approx([1, 0, -1.5, -1])
    assert output["standard_errors"] == [0, 0, 0, 0]
    assert "<observable 2> = -1.5\n<Y0 Y1> = -1\n" in command(*args, stdin=bell).stdout

    file.write_text('{"Z0": 1,\n "W1": 2}')
    done = command(*args, stdin=bell)
    assert done.returncode == 2
    assert f"{file}:2:" in done.stderr
