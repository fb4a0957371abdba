"""Gates of 6 to 10 qubits, which run as matrix products."""

import numpy as np
import pytest

import qstride as qs

WIDTH = 18


@pytest.mark.parametrize("precision", ["single", "double"])
@pytest.mark.parametrize(("span", "controls"), [(7, 0), (8, 3), (9, 1), (10, 0), (10, 2)])
def test_the_gpu_agrees_with_the_cpu(precision, span, controls):
    if qs.info().gpu is None:
        pytest.skip(qs.info().no_gpu_reason)
    rng = np.random.default_rng(span + controls)
    phases = np.exp(7j * rng.random((2, 2**span)))
    matrix = np.fft.fft(np.fft.fft(np.diag(phases[0]), norm="ortho") * phases[1], norm="ortho")
    for width in {WIDTH, WIDTH + 5 * (span == 9)}:  # The wider state takes several pieces.
        circuit = qs.Circuit(width)
        for _ in range(2):
            order = rng.permutation(width)
            values = rng.integers(0, 2, controls)
            circuit.unitary(
                matrix, order[:span], controls=order[span:][:controls], control_values=values
            )
            for q in range(width):
                circuit.ry(rng.random(), q).cx(q, (q + 5) % width)
        circuit.unitary(matrix, range(span))
        found = qs.Simulator("gpu", precision).state(circuit).numpy()
        error = np.linalg.norm(found - qs.Simulator("cpu").state(circuit).numpy())
        assert error < (1e-5 if precision == "single" else 1e-13)


@pytest.mark.parametrize("width", [8, 15])
@pytest.mark.parametrize("mixed", [2, 6], ids=["block-diagonal", "dense"])
def test_a_lone_gate_of_six_qubits_matches_numpy(device, width, mixed):
    rng = np.random.default_rng(width)
    shape = 2 ** (6 - mixed), 2**mixed, 2**mixed
    blocks = np.linalg.qr(rng.normal(size=shape) + 1j * rng.normal(size=shape))[0]
    matrix = np.einsum("ab,aij->aibj", np.eye(len(blocks)), blocks).reshape(64, 64)
    start = qs.Circuit(width)
    for q in range(width):
        start.ry(1 + rng.random(), q).cx(q, (q + 3) % width)
    state = qs.Simulator(device).state(start)
    expected = state.numpy().reshape(-1, 2, 64, 2).copy()
    expected[:, 1] = matrix @ expected[:, 1]
    state.apply(qs.Circuit(width).unitary(matrix, range(1, 7), controls=[7]))
    np.testing.assert_allclose(state.numpy(), expected.ravel(), atol=1e-14)
