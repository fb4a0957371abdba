"""Times reduced density matrices, entropies, overlaps and loading beside NumPy, or CuPy on a GPU.

The rival starts from arrays in natural order, and qstride from states as their circuits left them.
On the CPU, give OPENBLAS_NUM_THREADS the value of --threads. Exits with 1 if an answer is wrong.
"""

import argparse
import importlib
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import qstride as qs
from bench.options import job_parser
from bench.table import print_table

Case = tuple[str, Callable[[], Any], Callable[[], Any]]


def rival_reduced(vector: Any, qubits: list[int]) -> Any:
    width = len(vector).bit_length() - 1
    kept = [width - 1 - qubit for qubit in reversed(qubits)]
    axes = kept + [axis for axis in range(width) if axis not in kept]
    matrix = vector.reshape([2] * width).transpose(axes).reshape(2 ** len(kept), -1)
    return matrix @ matrix.conj().T


def rival_entropy(xp: Any, vector: Any, qubits: list[int]) -> float:
    values = xp.linalg.eigvalsh(rival_reduced(vector, qubits))
    values = values[values > 0]
    return float(-(values * xp.log2(values)).sum())


def cases(xp: Any, sim: qs.Simulator, width: int, seed: int, file: Path) -> Iterator[Case]:
    state, other = (sim.state(qs.family("qv", width, seed + k)) for k in range(2))
    vector, second = xp.asarray(state.numpy()), xp.asarray(other.numpy())
    for count in 1, 2, 4, 8:
        qubits = list(range(1, width, width // count))[:count]
        yield (
            f"reduced, {len(qubits)}",
            partial(state.reduced, qubits),
            partial(rival_reduced, vector, qubits),
        )
    for count in 4, min(width // 2, 10):
        qubits = list(range(count))
        yield (
            f"entropy, {count}",
            partial(state.entropy, qubits),
            partial(rival_entropy, xp, vector, qubits),
        )
    yield "overlap", partial(state.overlap, other), lambda: complex(xp.vdot(vector, second))
    twin = sim.state(qs.family("qv", width, seed))
    copy = vector.copy()
    yield (
        "overlap, one layout",
        partial(state.overlap, twin),
        lambda: complex(xp.vdot(vector, copy)),
    )

    def start(initial: Any) -> Any:
        return sim.state(qs.Circuit(width), initial_state=initial).amplitudes([1])

    def normalised(array: Any) -> Any:
        return complex((array * float(1 / xp.sqrt(xp.vdot(array, array).real)))[1])

    yield "from an array", partial(start, vector), partial(normalised, vector)
    state.save(file)
    yield "from a file", partial(start, file), lambda: normalised(xp.load(file))


def rows(args: argparse.Namespace, wrong: list[str], file: Path) -> Iterator[dict[str, object]]:
    on_gpu = args.device == "gpu"
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    clock = time.process_time if args.threads == 1 and not on_gpu else time.perf_counter

    def best(work: Callable[[], Any]) -> tuple[float, Any]:
        times = []
        for _ in range(args.repeats):
            start = clock()
            value = work()
            if on_gpu:
                xp.cuda.runtime.deviceSynchronize()
            times.append(1e3 * (clock() - start))
        return min(times), xp.asarray(value)

    for precision in args.precision:
        sim = qs.Simulator(args.device, precision, threads=args.threads)
        for width in args.qubits:
            for name, *both in cases(xp, sim, width, args.seed, file):
                (ours, found), (theirs, expected) = map(best, both)
                if abs(found - expected).max() > (1e-3 if precision == "single" else 1e-10):
                    wrong.append(name)
                job = {"precision": precision, "qubits": width, "call": name}
                yield {**job, "qstride ms": ours, "rival ms": theirs, "ratio": theirs / ours}


def main() -> None:
    args = job_parser(__doc__, [22]).parse_args()
    wrong: list[str] = []
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(args, wrong, Path(folder) / "state.npy"))
    if wrong:
        sys.exit(f"wrong answers: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
