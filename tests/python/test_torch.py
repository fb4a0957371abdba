"""qstride.torch. Its cases are skipped where PyTorch is not installed."""

import copy
import subprocess
import sys

import numpy as np
import pytest

import qstride as qs

OBSERVABLES = ["Z0", {"X1 Y2": 0.5, qs.Hermitian([[1, 2j], [-2j, 0]], [0]): 2}]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def qt(torch):
    return pytest.importorskip("qstride.torch")


@pytest.fixture
def draw(torch, device):
    """Makes tensors on the simulator's device."""
    if device == "gpu" and not torch.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    torch.manual_seed(1)
    where = "cuda" if device == "gpu" else "cpu"
    return lambda *shape: torch.randn(shape, dtype=torch.float64, device=where, requires_grad=True)


@pytest.fixture
def circuit():
    a, b, c = map(qs.Parameter, "abc")
    return qs.Circuit(3).ry(a, 0).h(1).crx(b * c, 0, 2).rzz(a + 2 * b, 1, 2).rx(c, 0)


def test_qstride_alone_does_not_import_torch():
    code = "import qstride, sys; assert not {'torch', 'qstride.torch'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("batch", [(), (2, 3)])
@pytest.mark.parametrize("observable", [OBSERVABLES, OBSERVABLES[1]], ids=["several", "one"])
@pytest.mark.parametrize("noise", [None, qs.NoiseModel().add("rx", "amplitude_damping", 0.2)])
def test_derivatives_agree_with_differences(
    torch, qt, draw, device, circuit, batch, observable, noise
):
    sim = qs.Simulator(device)
    options = {"noise": noise, "method": "density" if noise else "auto"}

    def function(values):
        return qt.expectation(circuit, observable, values, simulator=sim, **options)

    values = draw(*batch, 3)
    found = function(values)
    assert (found.shape[: len(batch)], found.device) == (batch, values.device)
    expected = sim.expectation(
        circuit, observable, values.numpy(force=True).reshape(-1, 3), **options
    )
    np.testing.assert_allclose(found.numpy(force=True).ravel(), expected.ravel(), atol=1e-12)
    assert torch.autograd.gradcheck(function, values, nondet_tol=1e-12)


def test_a_dict_broadcasts(torch, qt, draw, circuit):
    def function(a, c):
        return qt.expectation(circuit, OBSERVABLES, {"c": c, "b": 0.1, qs.Parameter("a"): a})

    a, c = draw(2, 1), draw(3)
    expected = qs.Simulator().expectation(circuit, OBSERVABLES, [a[1].item(), 0.1, c[2].item()])
    np.testing.assert_allclose(function(a, c)[1, 2].numpy(force=True), expected, atol=1e-12)
    assert torch.autograd.gradcheck(function, (a, c))


def test_a_dict_follows_its_tensors_to_their_device(torch, qt, draw, circuit):
    c = draw(3)
    found = qt.expectation(circuit, "Z0", {"a": torch.tensor(0.5), "b": 0.1, "c": c})
    assert found.device == c.device


def test_rows_of_no_parameters(qt, draw):
    assert qt.expectation(qs.Circuit(1).x(0), "Z0", draw(3, 0)).tolist() == pytest.approx([-1] * 3)


def test_a_layer_has_derivatives_by_its_weights_and_its_inputs(torch, qt, draw, circuit):
    layer = qt.Layer(circuit, OBSERVABLES, inputs=["c", "a"])

    def function(features, weight):
        return torch.func.functional_call(layer, {"weight": weight}, features)

    features, weight = draw(4, 2), draw(1)
    named = {"c": features[:, 0], "a": features[:, 1], "b": weight}
    assert torch.allclose(function(features, weight), qt.expectation(circuit, OBSERVABLES, named))
    assert torch.autograd.gradcheck(function, (features, weight))
    assert torch.autograd.gradcheck(function, (features.detach(), weight))


def test_a_model_trains_and_is_copied(torch, qt, draw, sim):
    features = draw(32, 1).detach().float()
    circuit = qs.Circuit(1).ry(qs.Parameter("w") + qs.Parameter("x"), 0)
    model = qt.Layer(circuit, "Z0", ["x"], simulator=sim).to(features.device)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    targets = torch.cos(features[:, 0] + 1)
    for _ in range(60):
        optimiser.zero_grad()
        torch.nn.functional.mse_loss(model(features), targets).backward()
        optimiser.step()
    twin = copy.deepcopy(model)
    assert repr(twin.simulator) == repr(sim)
    assert torch.allclose(twin(features), targets, atol=1e-4)
    assert model(features[:0]).shape == (0,)


def test_a_layer_without_inputs_starts_at_the_defaults(qt):
    ops = [{"gate": "rx", "qubits": [0], "params": ["t"]}]
    circuit = qs.Circuit.from_dict({"num_qubits": 1, "parameters": {"t": 0.5}, "ops": ops})
    assert qt.Layer(circuit, "Z0")().item() == pytest.approx(np.cos(0.5))


def test_refusals(torch, qt, circuit):
    for params, message in [
        (torch.zeros(2), r"shape \(2,\).*3 parameters"),
        (torch.zeros(3, dtype=torch.complex64), "must be real"),
        (torch.tensor([0, torch.nan, 0]), '"b"'),
        ({"a": torch.zeros(1), "b": 0}, '"c"'),
        ({"a": torch.zeros(1), "b": 0, "c": 0, qs.Parameter("b"): 1}, '"b" is given twice'),
    ]:
        with pytest.raises(qs.InputError, match=message):
            qt.expectation(circuit, "Z0", params)
    with pytest.raises(qs.InputError, match="'d' is no parameter"):
        qt.Layer(circuit, "Z0", ["d"])
    with pytest.raises(qs.InputError, match=r"shape \(5, 2\).*1 inputs"):
        qt.Layer(circuit, "Z0", ["a"])(torch.zeros(5, 2))

    values = torch.ones(3, requires_grad=True)
    with pytest.raises(RuntimeError, match="first derivatives only"):
        torch.autograd.functional.hessian(lambda row: qt.expectation(circuit, "Z0", row), values)
    for change in (lambda: circuit.x(0), lambda: circuit.add_parameter("late", 1)):
        found = qt.expectation(circuit, "Z0", values)
        change()
        with pytest.raises(RuntimeError, match="the circuit has changed"):
            found.backward()
