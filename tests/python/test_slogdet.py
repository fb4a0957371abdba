"""qstride.tensor.slogdet against NumPy, on hard matrices, and on the superoperators of channels."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tensor_libraries import TYPES, random, wide

from qstride.tensor import slogdet

# One order for each of a GPU's methods, and for each of the CPU's.
ORDERS = [7, 30, 100, 600]


def everything(engine, matrices):
    results = slogdet(engine.put(matrices), inverse=True, condition=True)
    return [engine.get(result) for result in results]


def agree(engine, matrices):
    """To a few roundings, times the order and the condition number."""
    sign, log_abs, inverse, condition = everything(engine, matrices)
    exact = wide(matrices)
    expected, expected_inverse = np.linalg.slogdet(exact), np.linalg.inv(exact)
    norm = np.linalg.norm(expected_inverse, 1, (-2, -1))
    expected_condition = norm * np.linalg.norm(exact, 1, (-2, -1))
    epsilon = np.finfo(matrices.dtype).eps
    bound = 4 * epsilon * (expected_condition + abs(expected[1]) + exact.shape[-1])
    assert np.all(abs(sign - expected[0]) < bound)
    assert np.all(abs(log_abs - expected[1]) < bound)
    assert np.all(np.linalg.norm(inverse - expected_inverse, 1, (-2, -1)) < bound * norm)
    assert np.all(abs(condition / expected_condition - 1) < bound)


@pytest.mark.parametrize("dtype", TYPES)
def test_random_matrices(engine, rng, dtype):
    large = [255, 256, 257, 511, 513, 1025] if engine.on_gpu else [257]
    for order in [*range(1, 50), 63, 64, 65, 129, *large]:
        agree(engine, random(rng, (19 if order < 50 else 2, order, order), dtype))


@pytest.mark.parametrize("order", ORDERS[:3])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_ill_conditioned_matrices_lose_no_more_than_they_must(engine, rng, order, dtype):
    left, right = np.linalg.qr(random(rng, (2, 5, order, order), dtype))[0]
    agree(engine, left * np.logspace(0, -11, order) @ right)


@pytest.mark.parametrize("order", ORDERS)
def test_rows_and_columns_of_very_different_sizes(engine, rng, order):
    a = random(rng, (order, order))
    scales = 2.0 ** rng.integers(-400, 400, order)
    sign, log_abs = np.linalg.slogdet(a)
    for scaled in a * scales, a * scales[:, None]:
        ours = everything(engine, scaled)
        assert ours[0] == sign
        assert ours[1] == pytest.approx(log_abs + np.log(scales).sum(), abs=1e-8)


def superoperator(*kraus):
    return sum(np.kron(k, np.conj(k)) for k in kraus)


def test_channels(engine):
    x, y, z = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])

    def damping(p):
        return superoperator(np.diag([1, np.sqrt(1 - p)]), [[0, np.sqrt(p)], [0, 0]])

    turn = superoperator(np.cos(0.4) * np.eye(2) - 1j * np.sin(0.4) * (0.6 * x + 0.8 * z))
    batch = [damping(0.1), superoperator(x, y, z) / 3, superoperator(x), damping(1e-12)]
    batch += [damping(1), turn @ damping(1) @ turn]
    sign, log_abs, _, condition = everything(engine, np.array(batch))
    np.testing.assert_allclose(sign[:5], [1, -1, 1, 1, 0], atol=1e-15)
    expected = [2 * np.log(0.9), -np.log(27), 0, -2e-12, -np.inf]
    np.testing.assert_allclose(log_abs[:5], expected, rtol=0, atol=1e-15)
    # A rotated reset is singular, whatever rounding makes of its pivots.
    assert condition[5] > 1e15


def test_empty_shapes_are_as_in_numpy(library):
    for shape in (0, 0), (3, 0, 0), (0, 4, 4), (2, 0, 4, 4):
        a = np.ones(shape)
        expected = [*np.linalg.slogdet(a), np.linalg.inv(a)]
        for ours, theirs in zip(everything(library, a), expected, strict=False):
            np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("order", [*ORDERS, 1100])
def test_a_call_does_not_wait_for_the_card(torch, order):
    a = torch.randn(order, order, dtype=torch.float64, device="cuda")
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        slogdet(a.mul_(2), inverse=True, condition=True)  # Loading a kernel may wait.
        stream.synchronize()
        torch.cuda._sleep(200_000_000)
        results = slogdet(a.mul_(2), inverse=True, condition=True)
        assert not stream.query()
    stream.synchronize()
    torch.testing.assert_close(results[1], torch.linalg.slogdet(a)[1])


@pytest.mark.parametrize("order", [100, 1100])
def test_threads_on_streams_of_their_own(torch, order):
    batch = torch.randn(4, order, order, dtype=torch.float64, device="cuda")
    expected = torch.linalg.inv(batch)
    torch.cuda.synchronize()

    def work(matrix):
        with torch.cuda.stream(torch.cuda.Stream()):
            return [slogdet(matrix, inverse=True)[2] for _ in range(4)]

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, batch))
    torch.cuda.synchronize()
    for inverses, inverse in zip(results, expected, strict=True):
        for ours in inverses:
            torch.testing.assert_close(ours, inverse)


@pytest.mark.parametrize("order", [4, 32, 64])
def test_more_than_two_to_the_31_elements(torch, order):
    if torch.cuda.mem_get_info()[0] < 24 << 30:
        pytest.skip("needs 24 GiB on the card")
    batch = torch.rand(2**31 // order**2 + 1000, order, order, device="cuda")
    batch.diagonal(0, 1, 2).add_(order)
    _, log_abs, inverse = slogdet(batch, inverse=True)
    for part in slice(0, 100), slice(-2000, None):
        torch.testing.assert_close(log_abs[part], torch.linalg.slogdet(batch[part])[1])
        torch.testing.assert_close(inverse[part], torch.linalg.inv(batch[part]))
    del batch, log_abs, inverse
    torch.cuda.empty_cache()
