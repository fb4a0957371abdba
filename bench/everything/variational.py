"""Observables, rows of parameter values, gradients and training."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bench import gradient, variational
from bench.everything.race import Contender, Race, Setting, installed, near
from bench.everything.workloads import transpiled


def observables(setting: Setting) -> Iterator[Race]:
    width, rng = setting.qubits(), np.random.default_rng(2)
    terms: dict[str, float] = {}
    while len(terms) < 40:
        qubits = rng.choice(width, 4, replace=False)
        terms[" ".join(f"{rng.choice(list('XYZ'))}{q}" for q in qubits)] = rng.normal()
    state = setting.simulator.state(transpiled(width))
    rivals: dict[str, Contender] = {"a read a term": setting.copies(width, len(terms) / 2)}
    if installed("qulacs") and not setting.on_gpu:
        import qulacs

        theirs, observable = qulacs.QuantumState(width), variational.qulacs_observable(width, terms)
        theirs.load(state.numpy())
        rivals = {"qulacs": lambda: observable.get_expectation_value(theirs).real}
    expected = sum(weight * state.expectation(pauli) for pauli, weight in terms.items())
    yield Race(
        "expectation",
        f"{len(terms)} terms on {width} qubits",
        2**width,
        {"Python": partial(state.expectation, terms)},
        near(expected, 10 * setting.tolerance),
        rivals,
    )


def parameters(setting: Setting) -> Iterator[Race]:
    simulator, rng = setting.simulator, np.random.default_rng(2)
    with_qulacs = installed("qulacs") and not setting.on_gpu

    count = setting.count(10, 1000 if setting.on_gpu else 100)
    circuit, terms = variational.free_hea(11), variational.heisenberg_ring(11)
    rows = rng.uniform(-3, 3, (count, len(circuit.parameters)))
    looped = partial(simulator.expectation, circuit, terms)
    each: Callable[[Any], Any]
    name, each = "a call a row", looped
    if with_qulacs:
        name, each = "qulacs", variational.qulacs_energy(circuit, terms)
    is_near = near([looped(row) for row in rows[:5]], 10 * setting.tolerance)
    yield Race(
        "rows of values",
        f"{count} of 11 qubits",
        count,
        {"Python": partial(looped, rows)},
        lambda energies: is_near(energies[:5]),
        {name: lambda: [each(row) for row in rows]},
    )

    width = setting.qubits(5, 15, 23)
    circuit, terms = variational.free_hea(width), variational.heisenberg_ring(width)
    row = rng.uniform(-3, 3, len(circuit.parameters))
    shift = np.pi / 2 * (np.arange(len(row)) == 1)
    ahead, behind = simulator.expectation(circuit, terms, np.array([row + shift, row - shift]))
    is_slope = near((ahead - behind) / 2, setting.tolerance)
    makers = {"qulacs": gradient.qulacs_gradient} if with_qulacs else {}
    if installed("pennylane_lightning") and not setting.on_gpu:
        makers["lightning"] = gradient.lightning_gradient
    yield Race(
        "gradient",
        f"{len(row)} angles of {width} qubits",
        len(row) << width,
        {"Python": lambda: (None, simulator.gradient(circuit, terms, row).array)},
        lambda answer: is_slope(answer[1][1]),
        {name: partial(make(circuit, terms), row) for name, make in makers.items()},
        ("the energy", partial(simulator.expectation, circuit, terms, row)),
    )


def training(setting: Setting) -> Iterator[Race]:
    """Forward and backward through qstride.torch, with the tensors on the states' device."""
    if not installed("torch"):
        return
    import torch

    from qstride.torch import expectation

    width, count = 4 if setting.size == "small" else 10, setting.count(4, 32)
    circuit, terms = variational.free_hea(width), variational.heisenberg_ring(width)
    rows = np.random.default_rng(2).uniform(-3, 3, (count, len(circuit.parameters)))
    angles = torch.tensor(rows, device="cuda" if setting.on_gpu else "cpu", requires_grad=True)
    simulator = setting.simulator

    def ours() -> Any:
        total = expectation(circuit, terms, angles, simulator=simulator).sum()
        return torch.autograd.grad(total, angles)[0].cpu().numpy()

    rivals: dict[str, Contender] = {
        "a call a row": lambda: [simulator.gradient(circuit, terms, row).array for row in rows]
    }
    if installed("pennylane_lightning"):  # It runs on the host.
        step = gradient.lightning_training(circuit, terms)
        rivals = {"lightning": partial(step, torch.tensor(rows, requires_grad=True))}
    plain = partial(simulator.gradient, circuit, terms, rows)
    is_near = near(plain().array, 10 * setting.tolerance)
    size = f"{count} rows of {width} qubits"
    yield Race(
        "training step", size, count, {"PyTorch": ours}, is_near, rivals, ("gradient", plain)
    )
