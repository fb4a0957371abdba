"""A lone gate on each qubit, sampling, and restoring natural order, each against a plain copy.

All act on a dense state. The copy on a GPU is PyTorch's.
"""

import argparse
import itertools
import statistics
from collections.abc import Iterator

import numpy as np

import qstride as qs
from bench.options import job_parser
from bench.table import print_table
from bench.timing import median_wall_ms, timed


def copy_ms(device: str, size: int, repeats: int) -> float:
    """The time to copy `size` bytes within the device's memory."""
    if device == "cpu":
        return median_wall_ms(repeats, np.copyto, np.ones(size // 8), np.ones(size // 8))

    import torch

    source, target = (torch.ones(size // 4, device="cuda") for _ in range(2))

    def copy(to: object, of: object) -> None:
        torch.Tensor.copy_(to, of)
        torch.cuda.synchronize()

    copy(target, source)
    ms = median_wall_ms(repeats, copy, target, source)
    del source, target
    torch.cuda.empty_cache()
    return ms


def lone_gate_ms(state: qs.State, qubit: int) -> float:
    state.apply(qs.Circuit(state.num_qubits).u(0.3, 0.5, 0.7, qubit))
    return state.timing_ms["simulate"]


def order_ms(state: qs.State, scramble: qs.Circuit) -> float:
    state.apply(scramble)
    return timed(state.data_ptr)[0]


def times(precision: str, qubits: int, args: argparse.Namespace) -> Iterator[tuple[str, float]]:
    simulator = qs.Simulator(args.device, precision, threads=args.threads)
    repeats = range(args.repeats)
    state = simulator.state(qs.family("qv", qubits, args.seed))
    for qubit in range(qubits):
        yield f"u on qubit {qubit}", statistics.median(lone_gate_ms(state, qubit) for _ in repeats)
    yield f"{args.shots:,} shots", median_wall_ms(args.repeats, state.sample, args.shots)
    for family in ("qv", "qft", "cliffordt"):
        scramble = qs.family(family, qubits, args.seed)
        ms = statistics.median(order_ms(state, scramble) for _ in repeats)
        yield f"natural order after {family}", ms


def main() -> None:
    parser = job_parser(__doc__, qubits=[30])
    parser.add_argument("--shots", type=int, default=10**6, help="to sample")
    parser.set_defaults(repeats=5)
    args = parser.parse_args()
    for precision, qubits in itertools.product(args.precision, args.qubits):
        copy = copy_ms(args.device, (8 if precision == "single" else 16) << qubits, args.repeats)
        print(f"{qubits} qubits in {precision} precision\n")
        measured = itertools.chain([("copy", copy)], times(precision, qubits, args))
        print_table({"work": work, "ms": ms, "copies": ms / copy} for work, ms in measured)


if __name__ == "__main__":
    main()
