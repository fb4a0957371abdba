"""Drawings of circuits, and histograms."""

import io
import re
from collections.abc import Iterator

import numpy as np

import qstride as qs
from bench.density import in_aer_ops
from bench.everything.race import Contender, Race, Setting, installed
from bench.everything.texts import WIDTH, add_gates


def drawing(setting: Setting) -> Iterator[Race]:
    rounds, circuit = setting.count(10, 160), qs.Circuit(WIDTH)
    add_gates(rounds, circuit.h, circuit.rx, circuit.cx)
    rivals: dict[str, Contender] = {}
    if installed("qiskit_aer"):
        theirs = in_aer_ops(circuit)
        rivals["qiskit"] = lambda: str(theirs.draw("text", fold=100))
    yield Race(
        "draw",
        f"{len(circuit)} gates",
        rounds,
        {"Python": lambda: str(circuit.draw(max_ops=len(circuit)))},
        lambda text: len(re.findall(r"rx\(1\)", text, re.IGNORECASE)) == rounds,
        rivals,
    )


def histogram(setting: Setting) -> Iterator[Race]:
    """Of the 32 likeliest outcomes."""
    outcomes = setting.count(32, 100_000)
    shots = (1 + np.random.default_rng(2).permutation(outcomes)).tolist()
    counts = {f"{index:020b}": n for index, n in enumerate(shots)}
    likeliest = max(counts, key=counts.__getitem__)

    def theirs() -> str:
        from matplotlib.figure import Figure

        labels = sorted(counts, key=counts.__getitem__)[-32:]
        figure, out = Figure(), io.StringIO()
        figure.subplots().bar(labels, [counts[label] for label in labels])
        figure.savefig(out, format="svg")
        return out.getvalue()

    yield Race(
        "histogram",
        f"{outcomes} outcomes",
        outcomes,
        {"Python": lambda: qs.histogram(counts).svg},
        lambda svg: likeliest in svg,
        {"matplotlib": theirs} if installed("matplotlib") else {},
    )
