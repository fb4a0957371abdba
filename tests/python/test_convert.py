"""`qstride convert`, and the OpenQASM that we write as Qiskit reads it."""

import resource

import numpy as np
import pytest

import qstride as qs

BELL = qs.Circuit(2).h(0).cx(0, 1).rz(qs.Parameter("a"), 1)


@pytest.mark.parametrize("name", ["out.json", "out.QASM"])
def test_convert_writes_the_format_of_the_ending(command, tmp_path, name):
    assert command("convert", "-", "-o", tmp_path / name, stdin=BELL).returncode == 0
    assert (tmp_path / name).read_text() == (BELL.to_json() if "json" in name else BELL.to_qasm())
    assert command("convert", tmp_path / name, "-o", tmp_path / name, "--set=a=1").returncode == 0
    assert qs.load(tmp_path / name).to_json() == BELL.bind({"a": 1}).to_json()


def little_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))


@pytest.mark.parametrize(
    ("name", "circuit", "limit", "status", "message"),
    [
        ("out.txt", BELL, None, 2, ".json or .qasm"),
        ("out.qasm", qs.Circuit(1).bit_flip(0.1, 0), None, 2, "(bit_flip)"),
        ("out.qasm", qs.family("qft", 8), little_room, 3, "cannot write"),
    ],
)
def test_a_failure_leaves_the_old_file(command, tmp_path, name, circuit, limit, status, message):
    (tmp_path / name).write_text("old")
    done = command("convert", "-", "-o", tmp_path / name, stdin=circuit, preexec_fn=limit)
    assert (done.returncode, message in done.stderr) == (status, True), done.stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.fixture
def qiskit_reads():
    return pytest.importorskip("qiskit_qasm3_import").parse


@pytest.mark.parametrize("values", [[], [1], [0], [1, 0]], ids=str)
@pytest.mark.parametrize("gate", qs.gates(), ids=lambda gate: gate.name)
def test_qiskit_finds_the_same_state(qiskit_reads, gate, values):
    from qiskit.quantum_info import Statevector, random_unitary

    rng = np.random.default_rng(1)
    given = {name: rng.uniform(-3, 3) for name in gate.params} | {
        "pauli": "YX",
        "matrix": random_unitary(4, seed=1).data,
        "entries": np.exp(1j * rng.uniform(-3, 3, 4)),
        "qubits": [4, 2],
    }
    qubits = iter([3, 2, 6, 4, 5])
    circuit = qs.Circuit(7)
    for qubit in range(7):
        circuit.u(*rng.uniform(1, 2, 3), qubit)
    arguments = [given[name] if name in given else next(qubits) for name in gate.arguments]
    getattr(circuit, gate.name)(*arguments, controls=range(len(values)), control_values=values)
    found = Statevector(qiskit_reads(circuit.to_qasm())).data
    np.testing.assert_allclose(found, qs.Simulator("cpu").state(circuit).numpy(), atol=1e-10)


def test_qiskit_reads_conditions_parameters_and_odd_names(qiskit_reads):
    circuit = qs.Circuit(2).add_register("if", 0, 2).add_register("a b;//", 2)
    circuit.fsim(2 * qs.Parameter("θ[0]") + 1, -qs.Parameter("x"), 0, 1).measure([0, 1], [0, 1])
    circuit.begin_if([0, 1], 2).reset(0).begin_else().barrier().end().begin_if([1, 0], 1).end()
    read = qiskit_reads(circuit.begin_while(2, 0).h(1).measure(1, 2).end().to_qasm())
    assert [register.name for register in read.cregs][:2] == ["if_", "a_b___"]
    assert {parameter.name for parameter in read.parameters} == {"θ_0_", "x_"}
    assert (read.count_ops()["if_else"], read.count_ops()["while_loop"]) == (2, 1)
