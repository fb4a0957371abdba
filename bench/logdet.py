"""Times qstride.tensor.slogdet beside PyTorch on a GPU or NumPy on the CPU, and checks the answers.

With the inverse, the rival's time is that of its slogdet plus its inv. Every call allocates its
results. A ratio is the rival's time over ours. Exits with 1 if an answer is wrong.
"""

import argparse
import sys
from functools import partial
from typing import Any

from bench.table import print_table
from bench.tensor_machines import GpuMachine, Machine
from qstride import tensor

EPSILONS = {"float32": 2**-23, "float64": 2**-52, "complex64": 2**-23, "complex128": 2**-52}

# The largest order for each size of batch on a GPU. The CPU takes a hundredth as many matrices.
COUNTS = {8: 10**6, 32: 10**5, 64: 10**4, 128: 2000, 256: 200}


def default_count(order: int, on_gpu: bool) -> int:
    count = next((count for largest, count in COUNTS.items() if order <= largest), 1)
    return count if on_gpu else max(1, count // 100)


def worst_error(machine: Machine, batch: Any, threads: int) -> float:
    """The largest difference from the rival, in any result, over the order and the condition."""
    xp = machine.xp
    sign, log_abs = xp.linalg.slogdet(batch)
    inverse = xp.linalg.inv(batch)
    full = tensor.slogdet(batch, inverse=True, condition=True, threads=threads)
    errors = xp.amax(abs(full[2] - inverse), (-2, -1)) / xp.amax(abs(inverse), (-2, -1))
    for ours in full, tensor.slogdet(batch, threads=threads):
        errors += abs(ours[0] - sign) + abs(ours[1] - log_abs) / (1 + abs(log_abs))
    return float((errors / full[3]).max()) / int(batch.shape[-1])


def measure(machine: Machine, dtype: str, order: int, count: int, threads: int) -> dict[str, Any]:
    batch = machine.random((count, order, order), dtype)
    error = worst_error(machine, batch, threads) / EPSILONS[dtype]
    ours = partial(tensor.slogdet, batch, threads=threads)
    alone, both = machine.ms(ours), machine.ms(partial(ours, inverse=True))
    rival_alone = machine.ms(partial(machine.xp.linalg.slogdet, batch))
    rival_both = rival_alone + machine.ms(partial(machine.xp.linalg.inv, batch))
    return {
        "type": dtype,
        "order": order,
        "matrices": count,
        "qstride ms": alone,
        f"{machine.rival} ms": rival_alone,
        "ratio": rival_alone / alone,
        "with inverse: qstride ms": both,
        f"with inverse: {machine.rival} ms": rival_both,
        "with inverse: ratio": rival_both / both,
        "error / epsilon": error,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--device", choices=["cpu", "gpu"], default="gpu")
    add("--dtype", nargs="+", choices=EPSILONS, default=list(EPSILONS))
    add("--orders", type=int, nargs="+", default=[*range(4, 33), 48, 64, 128, 256, 512, 1024])
    add("--count", type=int, help="matrices in a batch; by default more at smaller orders")
    add("--threads", type=int, default=0, help="ours on the CPU; OMP_NUM_THREADS sets NumPy's")
    add("--repeats", type=int, default=3, help="bursts behind each median")
    args = parser.parse_args()
    on_gpu = args.device == "gpu"
    machine = (GpuMachine if on_gpu else Machine)(args.repeats)
    rows = [
        measure(machine, dtype, order, args.count or default_count(order, on_gpu), args.threads)
        for dtype in args.dtype
        for order in args.orders
    ]
    print_table(rows)
    sys.exit(not all(row["error / epsilon"] < 10 for row in rows))


if __name__ == "__main__":
    main()
