"""Time and peak device memory against applying the gates one by one with torch.einsum.

Our peak is the largest drop in the GPU's free memory during a run with 1,024 shots. PyTorch's is
the most that its tensors held at once, so its allocator's cache does not count against it.
"""

import argparse
import itertools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import torch

import qstride as qs
from bench.accuracy import amplitude_error, spread_indices
from bench.dense import with_controls
from bench.options import add_families, job_parser
from bench.table import print_table
from bench.timing import median_simulate_ms, median_wall_ms

DTYPES = {"single": torch.complex64, "double": torch.complex128}
GIB = 2**30


def contract(state: Any, width: int, matrix: Any, qubits: Sequence[int]) -> Any:
    """Applies a gate. The qubits between its own are merged, so the tensors have few axes."""
    shape, axis_of, above = [], {}, width
    for qubit in sorted(qubits, reverse=True):
        shape += [2 ** (above - qubit - 1), 2]
        axis_of[qubit], above = len(shape) - 1, qubit
    shape.append(2**above)
    axes = list(range(len(shape)))
    columns = [axis_of[qubit] for qubit in reversed(qubits)]
    rows = [len(shape) + axis for axis in columns]
    result = [len(shape) + axis if axis in columns else axis for axis in axes]
    gate = matrix.reshape([2] * (2 * len(qubits)))
    return torch.einsum(gate, rows + columns, state.reshape(shape), axes, result)


def run_einsum(
    circuit: qs.Circuit, precision: str, indices: list[int], args: argparse.Namespace
) -> tuple[float, list[complex]]:
    where = {"dtype": DTYPES[precision], "device": "cuda" if args.device == "gpu" else "cpu"}
    gates = [(torch.tensor(m, **where), q) for m, q in map(with_controls, circuit.actions())]
    amplitudes: list[complex] = []

    def simulate(count: int) -> None:
        state = torch.zeros(2**circuit.num_qubits, **where)
        state[0] = 1
        for matrix, qubits in gates[:count]:
            state = contract(state, circuit.num_qubits, matrix, qubits).reshape(-1)
        amplitudes[:] = state[indices].tolist()  # This waits for the device.

    simulate(3)  # Starts cuBLAS and fills the allocator's cache.
    return median_wall_ms(args.repeats, simulate, len(gates)), amplitudes


def least_free_bytes(simulator: qs.Simulator, circuit: qs.Circuit) -> int:
    """Watches the GPU's free memory while another thread runs the circuit."""

    def job() -> qs.State:
        state = simulator.state(circuit)
        state.sample(1024)
        return state

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(job)
        readings: list[int] = []
        while not wait([future], timeout=1e-3).done:
            readings.append(torch.cuda.mem_get_info()[0])
        future.result()  # Raises what the job raised. The future still holds the state.
        readings.append(torch.cuda.mem_get_info()[0])
        return min(readings)


def rows(args: argparse.Namespace) -> Iterator[dict[str, object]]:
    on_gpu = args.device == "gpu"
    cases = list(itertools.product(args.precision, args.qubits, args.family))
    free = torch.cuda.mem_get_info()[0] if on_gpu else 0

    # All our runs come first, so that PyTorch holds no memory while ours is read.
    ours = []
    for precision, qubits, family in cases:
        circuit = qs.family(family, qubits, args.seed)
        simulator = qs.Simulator(args.device, precision, threads=args.threads)
        ms = median_simulate_ms(args.repeats, simulator, circuit)
        peak = (free - least_free_bytes(simulator, circuit)) / GIB if on_gpu else None
        indices = spread_indices(qubits)
        ours.append((circuit, ms, peak, indices, simulator.state(circuit).amplitudes(indices)))

    for (precision, qubits, family), measured in zip(cases, ours, strict=True):
        circuit, ms, peak, indices, amplitudes = measured
        if on_gpu:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        their_ms, their_amplitudes = run_einsum(circuit, precision, indices, args)
        yield {
            "precision": precision,
            "qubits": qubits,
            "family": family,
            "qstride ms": ms,
            "einsum ms": their_ms,
            "ratio": their_ms / ms,
            "state GiB": DTYPES[precision].itemsize * 2**qubits / GIB,
            "qstride peak GiB": peak,
            "einsum peak GiB": torch.cuda.max_memory_allocated() / GIB if on_gpu else None,
            "amplitude error": amplitude_error(amplitudes, their_amplitudes, qubits),
        }


def main() -> None:
    parser = job_parser(__doc__, qubits=[26, 28, 30])
    add_families(parser, ["qv"])
    parser.set_defaults(repeats=1)
    args = parser.parse_args()
    torch.set_num_threads(args.threads)
    print_table(rows(args))


if __name__ == "__main__":
    main()
