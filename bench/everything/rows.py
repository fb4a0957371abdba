"""The groups of races, and how each becomes rows of the table."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from bench.everything import (
    algebra,
    circuits,
    devices,
    gates,
    modes,
    pictures,
    readout,
    texts,
    variational,
)
from bench.everything.race import SIZES, Race, Setting
from bench.everything.workloads import WORKLOADS
from bench.frameworks import PACKAGES

Group = Callable[[Setting], Iterator[Race]]
Row = dict[str, Any]

GROUPS: dict[str, Group] = {
    **{name: partial(circuits.workload, name) for name in WORKLOADS},
    "corpus": circuits.corpus,
    "start": texts.starting,
    "build": texts.building,
    "formats": texts.formats,
    "apply": gates.lone,
    "unitary": gates.unitaries,
    "shots": readout.shots,
    "copies": readout.copies,
    "measures": readout.measures,
    "density": modes.mixed,
    "branching": modes.branching,
    "calibration": devices.calibrated,
    "mitigation": devices.mitigation,
    "observables": variational.observables,
    "parameters": variational.parameters,
    "training": variational.training,
    "drawing": pictures.drawing,
    "histogram": pictures.histogram,
    "ranks": circuits.sharded,
    "tensors": algebra.tensors,
    "channels": algebra.channels,
    **{name: partial(circuits.adapter, name) for name in PACKAGES},
}


def run(race: Race, setting: Setting, alone: bool) -> Iterator[Row]:
    """A ratio is the rival's time over ours. `wrong` names those whose answer is."""
    times: dict[str, float] = {}
    wrong: list[str] = []
    rivals = {} if alone else race.rivals
    for name, contender in {**race.ours, **rivals}.items():
        times[name], answer = setting.time(contender)
        if (answer is not None or name in race.ours) and not race.is_right(answer):
            wrong.append(name)
    best = min(rivals, key=times.__getitem__, default=None)
    floor, floor_ms = None, None
    if race.floor and not alone:
        floor, floor_ms = race.floor[0], setting.time(race.floor[1])[0]
    for interface in race.ours:
        yield {
            "task": race.task,
            "input": race.input,
            "precision": setting.precision,
            "interface": interface,
            "ms": times[interface],
            "rival": best,
            "rival ms": best and times[best],
            "ratio": best and times[best] / times[interface],
            "floor": floor,
            "floor ms": floor_ms,
            "tenfold ms": None,
            "growth": None,
            "wrong": ", ".join(wrong) or None,
            "work": race.work,
        }


def rows_of(args: Namespace, precision: str, size: str, group: str) -> list[Row]:
    """Growth is that of the time over that of the work, so it should be at most 1."""

    def measure(size: str, alone: bool) -> list[Row]:
        with tempfile.TemporaryDirectory() as folder:
            setting = Setting(args, size, precision, Path(folder))
            return [row for race in GROUPS[group](setting) for row in run(race, setting, alone)]

    rows = measure(size, alone=False)
    if args.grow and size in SIZES[1:-1]:
        smaller = iter(rows)
        for grown in measure(SIZES[SIZES.index(size) + 1], alone=True):
            row = next(r for r in smaller if all(r[k] == grown[k] for k in ("task", "interface")))
            row["tenfold ms"] = grown["ms"]
            row["growth"] = grown["ms"] / row["ms"] / (grown["work"] / row["work"])
            row["wrong"] = row["wrong"] or grown["wrong"]
    return [{key: value for key, value in row.items() if key != "work"} for row in rows]
