"""Makes the tables and the plot of the scaling benchmark from one or more of its .jsonl files."""

import argparse
import contextlib
import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bench.table import print_table

Row = dict[str, Any]


def fastest_rival(row: Row) -> tuple[str, float] | tuple[None, None]:
    times = [(name, rival["ms"]) for name, rival in row["rivals"].items()]
    return min(times, key=lambda pair: pair[1]) if times else (None, None)


def speed_up(row: Row) -> float | None:
    _, ms = fastest_rival(row)
    return None if ms is None else ms / float(row["ms"])


def largest_error(rows: Sequence[Row]) -> float | None:
    errors = [r["error"] for row in rows for r in row["rivals"].values() if "error" in r]
    return float(np.max(errors)) if errors else None


def grouped(rows: Sequence[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def detail(row: Row) -> dict[str, object]:
    name, ms = fastest_rival(row)
    return {
        **{key: row[key] for key in ("precision", "qubits", "family")},
        "qstride ms": row["ms"],
        "rival": name,
        "rival ms": ms,
        "ratio": speed_up(row),
        "passes": row["passes"],
        "full passes": row["full_passes"],
        "time / floor": f"{row['ms'] / row['floor_ms']:.0%}" if row["floor_ms"] else None,
        "amplitude error": largest_error([row]),
    }


def summary(rows: Sequence[Row]) -> dict[str, object]:
    ratios = {row["family"]: ratio for row in rows if (ratio := speed_up(row))}
    worst = min(ratios, key=ratios.__getitem__, default=None)
    return {
        "precision": rows[0]["precision"],
        "qubits": rows[0]["qubits"],
        "mean ms": statistics.geometric_mean(row["ms"] for row in rows),
        "mean ratio": statistics.geometric_mean(ratios.values()) if ratios else None,
        "worst family": worst,
        "its ratio": ratios.get(worst),
        "amplitude error": largest_error(rows),
    }


def plot(rows: Sequence[Row]) -> Figure:
    """Time against qubits, with a panel for each precision and a colour for each family."""
    panels = grouped(rows, "precision")
    figure = Figure(figsize=(5 * len(panels) + 2, 4.5), layout="constrained")
    figure.suptitle(rows[0]["hardware"])
    colours = {family: f"C{i}" for i, (family,) in enumerate(grouped(rows, "family"))}
    for number, ((precision,), panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number)
        for (family,), line in grouped(sorted(panel, key=lambda r: r["qubits"]), "family").items():
            points = [(r["qubits"], r["ms"], fastest_rival(r)[1]) for r in line]
            qubits, ours, theirs = np.array(points, dtype=float).T
            known = np.isfinite(theirs)
            axes.plot(qubits, ours, "o-", color=colours[family], markersize=4)
            axes.plot(qubits[known], theirs[known], "x:", color=colours[family], markersize=4)
        axes.set(title=f"{precision} precision", xlabel="qubits", ylabel="ms", yscale="log")
        axes.set_xticks(sorted({row["qubits"] for row in panel}))
        axes.grid(alpha=0.3)

    legend = [Line2D([], [], color=colour, label=family) for family, colour in colours.items()]
    legend.append(Line2D([], [], color="black", marker="o", label="qstride"))
    if names := sorted({name for row in rows if (name := fastest_rival(row)[0])}):
        legend.append(Line2D([], [], color="black", marker="x", ls=":", label=", ".join(names)))
    figure.legend(handles=legend, loc="outside right center")
    return figure


def report(rows: Sequence[Row], out: Path) -> None:
    """Writes OUT.md and OUT.png, and prints the former."""
    tables = Path(f"{out}.md")
    with tables.open("w") as file, contextlib.redirect_stdout(file):
        print(
            f"{rows[0]['hardware']}. Means are geometric; a ratio is the rival's time over ours.\n"
        )
        print_table(map(detail, rows))
        print_table(map(summary, grouped(rows, "precision", "qubits").values()))
    print(tables.read_text(), end="")
    plot(rows).savefig(f"{out}.png", dpi=120)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="gets .md and .png added")
    args = parser.parse_args()
    lines = [line for path in args.results for line in path.read_text().splitlines()]
    report(list(map(json.loads, lines)), args.out)


if __name__ == "__main__":
    main()
