"""Trains two qubits to tell whether a point lies within a circle. A data set is one batch."""

import numpy as np
from numpy.typing import NDArray

import qstride as qs

Array = NDArray[np.float64]
rng = np.random.default_rng(1)


def data(count: int) -> tuple[dict[str, Array], Array]:
    """Points in a square, half of which the circle covers, and their labels of 1 or -1."""
    x, y = rng.uniform(-1, 1, (2, count))
    return {"x": x, "y": y}, np.sign(2 / np.pi - x**2 - y**2)


# Each layer takes the point in again, with a scale and a shift of its own.
circuit = qs.Circuit(2)
for layer in range(3):
    for qubit, feature in enumerate("xy"):
        scale, shift = (qs.Parameter(f"{kind}{layer}_{qubit}") for kind in ("scale", "shift"))
        circuit.ry(scale * qs.Parameter(feature) + shift, qubit)
    circuit.cx(1, 0)

sim = qs.Simulator()
names = [name for name in circuit.parameters if name not in ("x", "y")]
weights, velocity = rng.normal(0, 0.5, len(names)), np.zeros(len(names))
points, labels = data(200)
for _ in range(150):
    params = points | dict(zip(names, weights, strict=True))
    found = sim.gradient(circuit, "Z0", params, wrt=names)
    velocity = 0.9 * velocity + (found.value - labels) @ found.array / len(labels)
    weights -= 0.2 * velocity

points, labels = data(1000)
guesses = sim.expectation(circuit, "Z0", points | dict(zip(names, weights, strict=True)))
print(f"accuracy on new points: {np.mean(np.sign(guesses) == labels):.3f}")
