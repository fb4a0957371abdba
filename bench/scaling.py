"""Times the circuit families over sizes and precisions, beside the rivals that are installed.

Our time is `simulate` of a circuit's first run, planning included. A rival's is its best median
over the fusion sizes. The exit status is 1 if amplitudes disagree.
"""

import argparse
import ctypes.util
import itertools
import json
import statistics
import sys
from pathlib import Path
from typing import Any

import qstride as qs
from bench.accuracy import TOLERANCE, amplitude_error, spread_indices
from bench.options import add_families, job_parser
from bench.report import Row, report
from bench.rivals import RIVALS, Job
from bench.stored import Case, Stored


def parse_arguments() -> argparse.Namespace:
    parser = job_parser(__doc__, qubits=range(26, 31))
    add_families(parser, qs.family_names())
    parser.set_defaults(precision=["single", "double"])
    add, names = parser.add_argument, [rival.name for rival in RIVALS]
    add("--rivals", nargs="*", choices=names, default=names, help="to run where installed")
    add("--custatevec", default=ctypes.util.find_library("custatevec"), help="its shared library")
    add("--fusion", type=int, nargs="+", help="try only these of each rival's fusion sizes")
    add("--rival-repeats", type=int, default=3, help="runs of a rival at each fusion size")
    add("--stored", type=Path, help="a rival's earlier results; see bench/stored.py")
    add("--stored-name", default="stored", help="what to call that rival")
    add("--out", type=Path, default=Path("build/scaling"), help="gets .jsonl, .md and .png added")
    return parser.parse_args()


def telling_indices(state: qs.State) -> list[int]:
    """Some indices drawn uniformly, and some drawn from the state, where its large values lie."""
    drawn = [int(bits, 2) for bits in state.sample(8, seed=0).counts]
    return sorted({*spread_indices(state.num_qubits), *drawn})


def measure(case: Case, args: argparse.Namespace, stored: Stored) -> Row:
    circuit = qs.family(case.family, case.qubits, case.seed)
    simulator = qs.Simulator(args.device, case.precision, threads=args.threads)
    expected = stored.amplitudes(case)

    state = simulator.state(circuit)
    times = [state.timing_ms["simulate"]]
    indices = list(expected) or telling_indices(state)
    amplitudes = state.amplitudes(indices)
    del state  # The next one may need its memory.
    times += [simulator.state(circuit).timing_ms["simulate"] for _ in range(args.repeats - 1)]

    tolerance = TOLERANCE[case.precision]
    rivals: dict[str, dict[str, Any]] = {}
    if (ms := stored.ms(case)) is not None:
        rivals[args.stored_name] = {"ms": ms}
        if expected:
            error = amplitude_error(amplitudes, list(expected.values()), case.qubits)
            rivals[args.stored_name] |= {"error": error, "agrees": error <= tolerance}
    job = Job(circuit, case.precision, args.threads, indices, args.custatevec)
    for rival in RIVALS:
        suits = rival.device == args.device and case.precision in rival.precisions
        if suits and rival.name in args.rivals and rival.installed(args.custatevec):
            trials = rival.trials(job, args.fusion, args.rival_repeats)
            best = min(trials.values(), key=lambda trial: trial.ms)
            error = amplitude_error(amplitudes, best.amplitudes, case.qubits)
            rivals[rival.name] = {
                "ms": best.ms,
                "error": error,
                "agrees": error <= 4 * tolerance,  # The rival's rounding adds to ours.
                "ms_by_fusion": {fusion: trial.ms for fusion, trial in trials.items()},
            }

    plan = simulator.plan(circuit)
    return {
        **case._asdict(),
        "hardware": getattr(qs.info(), args.device).description,
        "threads": args.threads,
        "ms": times[0],
        "median_ms": statistics.median(times),
        "planning_ms": plan.planning_ms,
        "passes": plan.passes,
        "full_passes": plan.full_passes,
        "floor_ms": plan.floor_ms,
        "rivals": rivals,
    }


def main() -> None:
    args = parse_arguments()
    stored = Stored(args.stored)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    rows = []
    with Path(f"{args.out}.jsonl").open("w") as lines:
        # Sizes ascend: after a large state is freed, the driver's work delays small runs.
        for qubits, precision, family in itertools.product(
            sorted(args.qubits), args.precision, args.family
        ):
            rows.append(measure(Case(family, qubits, args.seed, precision), args, stored))
            print(json.dumps(rows[-1]), file=lines, flush=True)
            print(f"{precision} {qubits} {family}: {rows[-1]['ms']:.2f} ms", file=sys.stderr)
    report(sorted(rows, key=lambda row: args.precision.index(row["precision"])), args.out)

    disagreements = [
        f"{row['family']} at {row['qubits']} qubits in {row['precision']} differs from {name}"
        for row in rows
        for name, rival in row["rivals"].items()
        if not rival.get("agrees", True)
    ]
    if disagreements:
        sys.exit("\n".join(disagreements))


if __name__ == "__main__":
    main()
