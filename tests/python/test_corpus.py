"""Checks the files of a corpus against the answers in its expected.json.

A record's `kind` is `static` (amplitudes, and the expectation of Z and X on each qubit), `dynamic`
(a sample of counts), `invalid`, `large` (no answer) or `unreferenced`. The last may hold a record
under `transcribed`, or under `items` one for each circuit of a JSON list.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from distributions import assert_alike

import qstride as qs

if not os.environ.get("QSTRIDE_CORPUS"):
    pytest.skip("set QSTRIDE_CORPUS to a folder with an expected.json", allow_module_level=True)

CORPUS = Path(os.environ["QSTRIDE_CORPUS"])
RECORDS = json.loads((CORPUS / "expected.json").read_text())


def cases(kind):
    found = []
    for name, record in RECORDS.items():
        parts = enumerate(record["items"]) if "items" in record else [(None, record)]
        for item, part in parts:
            answer = part.get("transcribed", part)
            if answer["kind"] == kind:
                label = name if item is None else f"{name}-{item}"
                found.append(pytest.param(CORPUS / name, item, answer, id=label))
    return pytest.mark.parametrize(("file", "item", "record"), found)


def load(file, item):
    if item is None:
        return qs.load(file)
    return qs.Circuit.from_dict(json.loads(file.read_text())[item])


def z_of_each(state):
    return [state.probabilities([q]) @ [1, -1] for q in range(state.num_qubits)]


@cases("static")
def test_static(file, item, record, device):
    circuit = load(file, item)
    assert circuit.num_qubits == record["qubits"]
    state = qs.Simulator(device).state(circuit)
    atol = 1e-8 if "cirq_qasm2" in file.parts else 1e-9
    wanted = np.array([complex(*pair) for pair in record["amplitudes"].values()])
    found = state.amplitudes([int(index) for index in record["amplitudes"]])
    if record.get("up_to_global_phase"):
        found = found * np.exp(1j * np.angle(np.vdot(found, wanted)))
    np.testing.assert_allclose(found, wanted, rtol=0, atol=atol)
    np.testing.assert_allclose(z_of_each(state), record["z"], rtol=0, atol=atol)
    turn = qs.Circuit(state.num_qubits)
    for qubit in range(state.num_qubits):
        turn.h(qubit)
    np.testing.assert_allclose(z_of_each(state.apply(turn)), record["x"], rtol=0, atol=atol)


@cases("dynamic")
def test_dynamic(file, item, record, device):
    circuit = load(file, item)
    assert (circuit.num_qubits, circuit.num_clbits) == (record["qubits"], record["clbits"])
    assert list(circuit.registers) == record.get("keys", list(circuit.registers))
    result = qs.Simulator(device).run(circuit, shots=record["shots"], seed=1)
    assert_alike(result.counts, record["counts"])


@cases("invalid")
def test_invalid(file, item, record):
    with pytest.raises(qs.InputError, match=rf"{file.name}:\d+:\d+: "):
        load(file, item)


@cases("large")
def test_large(file, item, record, device):
    circuit = load(file, item)
    assert circuit.num_qubits == record["qubits"]
    if device == "gpu":
        assert sum(qs.Simulator(device).run(circuit, shots=4, seed=1).counts.values()) == 4
