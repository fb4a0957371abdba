"""The CPU's speed from one thread up to --threads, and the memory traffic that it reaches."""

import argparse
import itertools
from collections.abc import Iterator

import qstride as qs
from bench.options import add_families, job_parser
from bench.table import print_table
from bench.timing import median_simulate_ms


def rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    counts = sorted({args.threads, *(2**k for k in range(args.threads.bit_length()))})
    for precision, qubits, family in itertools.product(args.precision, args.qubits, args.family):
        circuit = qs.family(family, qubits, args.seed)
        times = {}
        for threads in counts:
            simulator = qs.Simulator(args.device, precision, threads=threads)
            times[threads] = median_simulate_ms(args.repeats, simulator, circuit)
            plan = simulator.plan(circuit)
            yield {
                "precision": precision,
                "qubits": qubits,
                "family": family,
                "threads": threads,
                "ms": times[threads],
                "speed-up": times[1] / times[threads],
                "GB/s": 2 * plan.bytes_needed * plan.full_passes / times[threads] / 1e6,
            }


def main() -> None:
    parser = job_parser(__doc__, qubits=[28])
    add_families(parser, ["qv", "qft"])
    parser.set_defaults(device="cpu", repeats=1)
    print_table(rows(parser.parse_args()))


if __name__ == "__main__":
    main()
