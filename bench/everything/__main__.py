"""Every feature through every interface, each beside its fastest installed rival or its floor.

The `qstride` command must be on the PATH, and `qstride-calls` too for the rows in C++. Rows of a
framework that is not installed are left out. Exits with 1 if an answer is wrong.
"""

import multiprocessing
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import product
from pathlib import Path

from bench.everything.race import SIZES
from bench.everything.rows import GROUPS, Row, rows_of
from bench.options import job_parser
from bench.table import print_table


def arguments() -> Namespace:
    parser = job_parser(__doc__, qubits=None)
    parser.set_defaults(precision=["double"])
    add = parser.add_argument
    add("--rows", nargs="+", choices=list(GROUPS), default=list(GROUPS), help="groups of rows")
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES[:2]), help="of the inputs")
    add("--grow", action="store_true", help="also time large and tenfold rows at the next size")
    add("--jobs", type=int, default=1, help="processes; keep it within cores / threads, 1 on a GPU")
    add("--cpu-time", action="store_true", help="for a busy machine, with --threads 1")
    add("--fusion", type=int, nargs="+", help="only these sizes of the rivals' fusion")
    add("--custatevec", help="the path of that library, as a rival on the GPU")
    add("--corpus", type=Path, help="a folder, whose expected.json marks files as large")
    add("--max-qubits", type=int, default=30, help="wider files of it are left out")
    return parser.parse_args()


def finished(groups: dict[str, Future[list[Row]]], faults: list[str]) -> Iterator[Row]:
    """A group that fails does not stop the others."""
    for name, group in groups.items():
        if error := group.exception():
            traceback.print_exception(error)
            faults.append(f"{name} failed")
            continue
        faults += [f"{name}: {row['task']} is wrong" for row in group.result() if row["wrong"]]
        yield from group.result()


def main() -> None:
    args = arguments()
    for library in "OMP", "OPENBLAS", "QULACS":  # Each process reads these as it starts.
        os.environ[f"{library}_NUM_THREADS"] = str(args.threads)
    faults: list[str] = []
    with ProcessPoolExecutor(args.jobs, multiprocessing.get_context("spawn")) as pool:
        parts = product(args.precision, args.sizes, args.rows)
        groups = {" ".join(part): pool.submit(rows_of, args, *part) for part in parts}
        print_table(finished(groups, faults))
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
