"""A rival's times and amplitudes from an earlier run, kept as JSON lines.

Each line has "family", "qubits", "seed", "precision" and "best_ms". A line in double precision may
have "amplitudes", as {"index": [re, im]}, which then serve both precisions.
"""

import json
from pathlib import Path
from typing import NamedTuple


class Case(NamedTuple):
    family: str
    qubits: int
    seed: int
    precision: str


class Stored:
    def __init__(self, path: Path | None) -> None:
        lines = map(json.loads, path.read_text().splitlines() if path else [])
        self._lines = {Case(*(line[key] for key in Case._fields)): line for line in lines}

    def ms(self, case: Case) -> float | None:
        return float(self._lines[case]["best_ms"]) if case in self._lines else None

    def amplitudes(self, case: Case) -> dict[int, complex]:
        line = self._lines.get(case._replace(precision="double"), {})
        return {int(index): complex(*pair) for index, pair in line.get("amplitudes", {}).items()}
