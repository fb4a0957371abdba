"""Cuts as many edges of the Petersen graph as possible with QAOA. The best cut has 12 of its 15."""

import numpy as np

import qstride as qs

EDGES = [
    edge for i in range(5) for edge in [(i, (i + 1) % 5), (i, i + 5), (i + 5, (i + 2) % 5 + 5)]
]
CUT = {"": len(EDGES) / 2} | {f"Z{a} Z{b}": -0.5 for a, b in EDGES}

circuit = qs.Circuit(10)
for node in range(10):
    circuit.h(node)
for layer in range(3):
    for a, b in EDGES:
        circuit.rzz(qs.Parameter(f"gamma{layer}"), a, b)
    for node in range(10):
        circuit.rx(qs.Parameter(f"beta{layer}"), node)

# Eight starting points climb at once, as the rows of one batch.
sim = qs.Simulator()
rows = np.random.default_rng(1).uniform(-0.8, 0.8, (8, len(circuit.parameters)))
for _ in range(80):
    rows += 0.03 * sim.gradient(circuit, CUT, rows).array

means = sim.expectation(circuit, CUT, rows)
sides = sim.run(circuit, shots=100, seed=1, params=rows[means.argmax()]).samples
cuts = sum(sides[:, a] != sides[:, b] for a, b in EDGES)
print(f"mean cut: {means.max():.3f}")
print(f"best cut of 100 shots: {np.max(cuts)}")
print(f"nodes on one side: {np.flatnonzero(sides[np.argmax(cuts)]).tolist()}")
