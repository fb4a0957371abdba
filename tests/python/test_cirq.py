"""Cirq's JSON against Cirq's own simulators, on seeded random circuits."""

import random
from collections import Counter

import numpy as np
import pytest
from distributions import assert_alike, assert_follows

import qstride as qs

cirq = pytest.importorskip("cirq")
sympy = pytest.importorskip("sympy")

T, U = sympy.symbols("t u")
VALUES = {"t": 0.37, "u": -1.2}
NAMED = [cirq.NamedQubit(name) for name in ("q10", "q2", "q02", "a")]
QUBITS = [*NAMED, cirq.LineQubit(-1), cirq.LineQid(3, 2), *cirq.GridQubit.rect(2, 2)[1:3]]
A, B, C = cirq.LineQubit.range(3)
# fmt: off
POWERS = [
    cirq.XPowGate, cirq.YPowGate, cirq.ZPowGate, cirq.HPowGate, cirq.CXPowGate, cirq.CZPowGate,
    cirq.SwapPowGate, cirq.ISwapPowGate, cirq.XXPowGate, cirq.YYPowGate, cirq.ZZPowGate,
    cirq.CCXPowGate, cirq.CCZPowGate, cirq.CYPowGate, cirq.CCYPowGate,
]
# fmt: on


def gates(rng):
    def x():
        return rng.choice([1, 0.5, rng.uniform(-2, 2), T, T * U / 3 + sympy.pi, U**2 - 0.5])

    def shift():
        return rng.choice([0, -0.5, rng.random()])

    return [
        *(power(exponent=x(), global_shift=shift()) for power in POWERS),
        *(rotation(x()) for rotation in (cirq.rx, cirq.ry, cirq.rz)),
        *(cirq.X, cirq.Y, cirq.Z, cirq.CSWAP, cirq.I, cirq.ms(0.3)),
        cirq.PhasedXPowGate(phase_exponent=x(), exponent=x(), global_shift=shift()),
        cirq.PhasedXZGate(x_exponent=x(), z_exponent=x(), axis_phase_exponent=x()),
        cirq.PhasedISwapPowGate(phase_exponent=x(), exponent=x()),
        cirq.FSimGate(x(), x()),
        cirq.PhasedFSimGate(x(), x(), x(), x(), x()),
        cirq.PauliInteractionGate(cirq.X, True, cirq.Y, False),
        cirq.MatrixGate(cirq.testing.random_unitary(8, random_state=rng.randrange(99))),
        cirq.TwoQubitDiagonalGate([x() for _ in range(4)]),
        cirq.DiagonalGate([rng.random() for _ in range(8)]),
        cirq.QubitPermutationGate(rng.sample(range(4), 4)),
        cirq.QuantumFourierTransformGate(3, without_reverse=rng.random() < 0.5),
        cirq.inverse(cirq.QuantumFourierTransformGate(3)),
        cirq.PhaseGradientGate(num_qubits=3, exponent=x()),
        cirq.ParallelGate(cirq.Y ** x(), 2),
        cirq.GlobalPhaseGate(np.exp(1j * rng.random())),
        cirq.DensePauliString("XIY", coefficient=1j),
        cirq.PauliStringPhasorGate(
            -cirq.DensePauliString("YZ"), exponent_neg=x(), exponent_pos=x()
        ),
    ]


def dressed(gate, rng):
    """The gate on random qubits: bare, or tagged, controlled or in a sub-circuit."""
    a, b, *rest = rng.sample(QUBITS, len(QUBITS))
    targets = rest[: gate.num_qubits()]
    op = gate.on(*targets)
    either = cirq.SumOfProducts([[0, 1], [1, 0]])
    body = cirq.FrozenCircuit(cirq.H(a), op, cirq.CX(a, rest[0]))
    inner = cirq.CircuitOperation(body, qubit_map={a: b}, param_resolver={T: U})
    return rng.choice(
        [
            op,
            op.with_tags("tag"),
            cirq.ControlledOperation([a, b], op, either),
            cirq.ControlledGate(gate, control_values=[0, (0, 1)]).on(a, b, *targets),
            cirq.CircuitOperation(cirq.FrozenCircuit(inner, op), param_resolver={"u": 0.25}),
            inner.repeat(2 if cirq.inverse(op, None) is None else -2),
        ]
    )


def read(circuit):
    return qs.loads(cirq.to_json(circuit))


@pytest.mark.parametrize("seed", range(24))
def test_states(seed):
    rng = random.Random(seed)
    circuit = cirq.Circuit(cirq.H.on_each(QUBITS), [dressed(gate, rng) for gate in gates(rng)])
    circuit.append(
        [cirq.X(NAMED[0]) * cirq.Y(NAMED[1]), (cirq.Z(NAMED[0]) * cirq.X(NAMED[2])) ** 0.3]
    )
    ours = read(circuit)
    state = qs.Simulator("cpu").state(ours, {name: VALUES[name] for name in ours.parameters})
    flat = cirq.unroll_circuit_op(circuit, deep=True, tags_to_check=None)
    wanted = cirq.resolve_parameters(flat, VALUES).final_state_vector(
        qubit_order=sorted(QUBITS, reverse=True), dtype=np.complex128
    )
    np.testing.assert_allclose(state.numpy(), wanted, atol=1e-10)


@pytest.mark.parametrize(
    "channel",
    [
        *(make(0.3) for make in (cirq.bit_flip, cirq.phase_flip, cirq.depolarize)),
        *(make(0.6) for make in (cirq.amplitude_damp, cirq.phase_damp)),
        cirq.depolarize(0.4, 2),
        cirq.asymmetric_depolarize(0.1, 0.2, 0.4),
        cirq.asymmetric_depolarize(error_probabilities={"XY": 0.3, "ZI": 0.4}),
        cirq.generalized_amplitude_damp(0.2, 0.7),
        cirq.KrausChannel([np.kron(k, np.eye(2)) for k in cirq.kraus(cirq.amplitude_damp(0.5))]),
        cirq.MixedUnitaryChannel([(0.3, np.eye(4)), (0.7, cirq.unitary(cirq.CX))]),
        cirq.ResetChannel(),
    ],
    ids=lambda channel: type(channel).__name__,
)
def test_channels(channel):
    mix = [cirq.MatrixGate(cirq.testing.random_unitary(4, random_state=i))(A, B) for i in (1, 2)]
    circuit = cirq.Circuit(mix[0], channel.on(*[B, A][: channel.num_qubits()]), mix[1])
    rho = cirq.DensityMatrixSimulator().simulate(circuit, qubit_order=[B, A]).final_density_matrix
    counts = qs.Simulator("cpu").run(read(circuit), shots=100_000, seed=1).counts
    assert_follows(counts, {f"{i:02b}": rho[i, i].real for i in range(4)})


def subcircuit(*ops, **options):
    return cirq.CircuitOperation(cirq.FrozenCircuit(*ops), **options)


def flip_if(*conditions):
    return [cirq.X(C).with_classical_controls(*conditions), cirq.measure(C, key="flag")]


M, DIGITS = sympy.Symbol("m"), sympy.IndexedBase("m")
PAIR = cirq.measure(A, B, key="m")
ROUND = [cirq.H(A), cirq.measure(A, key="k"), cirq.X(C).with_classical_controls("k", "m")]


@pytest.mark.parametrize(
    "ops",
    [
        [cirq.measure(B, A, key="m", invert_mask=(True,)), cirq.measure(B, key="again")],
        [PAIR, flip_if("m")],
        [PAIR, flip_if(sympy.Eq(M, 1) | (M > 2))],
        [PAIR, flip_if(sympy.Eq(DIGITS[0], 1) & sympy.Xor(DIGITS[0], DIGITS[1]))],
        [PAIR, flip_if(cirq.BitMaskKeyCondition.create_equal_mask(cirq.MeasurementKey("m"), 2))],
        [PAIR, cirq.X(A), PAIR, flip_if(cirq.KeyCondition(cirq.MeasurementKey("m"), 0))],
        [PAIR, subcircuit(ROUND, repetitions=2, use_repetition_ids=True), flip_if("1:k")],
        [PAIR, subcircuit(ROUND, repetitions=2, measurement_key_map={"k": "j"}), flip_if("j")],
        [cirq.measure_single_paulistring(-cirq.X(A) * cirq.Y(B), key="p"), PAIR],
    ],
)
def test_measurements_and_classical_control(ops):
    circuit = cirq.Circuit(cirq.rx(1)(A), cirq.rx(2)(B), cirq.ry(0.7)(A), ops)
    theirs = cirq.Simulator(seed=1).run(circuit, repetitions=400).records
    ours = qs.Simulator("cpu").run(read(circuit), shots=4000, seed=1)
    assert list(ours.records) == sorted(theirs)
    rows = np.hstack([theirs[key].reshape(400, -1) for key in ours.records])
    assert_alike(ours.counts, Counter("".join(map(str, row[::-1])) for row in rows))


def test_repeat_until():
    until = cirq.KeyCondition(cirq.MeasurementKey("k"))
    loop = subcircuit(cirq.X(B), cirq.H(A), cirq.measure(A, key="k"), repeat_until=until)
    counts = qs.Simulator("cpu").run(read(cirq.Circuit(loop, cirq.measure(B, key="odd")))).counts
    assert_follows(counts, {"11": 2 / 3, "01": 1 / 3})


@pytest.mark.parametrize(
    ("op", "name"),
    [
        (cirq.X(A).with_probability(0.1), "RandomGateChannel"),
        (cirq.measure(A, confusion_map={(0,): np.eye(2)}), "confusion_map"),
        (cirq.IdentityGate(qid_shape=[3])(cirq.LineQid(0, 3)), "qudit"),
        (cirq.KrausChannel([np.eye(2)], key="k")(A), "under a key"),
        (subcircuit(cirq.X(A), repetitions=T), "symbolic repetitions"),
        (cirq.X(A).with_classical_controls("k"), '"k" before it is measured'),
    ],
)
def test_what_cannot_be_honoured_is_named(op, name):
    with pytest.raises(qs.InputError, match=rf"<text>:\d+:\d+: .*{name}"):
        read(cirq.Circuit(op))
