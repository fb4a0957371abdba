"""What does not depend on the state's size: a Bell pair, and very long circuits on few qubits.

The `qstride` command must be on the PATH.
"""

import argparse
import json
import random
import subprocess
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import qstride as qs
from bench.table import print_table
from bench.timing import median_wall_ms, timed


def run_command(file: Path) -> bytes:
    return subprocess.check_output(["qstride", "run", file, "--json"])


def random_op(qubits: int, rng: random.Random) -> str:
    gate = rng.choice(["h", "t", "rx", "rz", "cx", "cx"])
    params = f', "params": [{rng.uniform(-3, 3):.9f}]' if gate.startswith("r") else ""
    return (
        f'{{"gate": "{gate}", "qubits": {rng.sample(range(qubits), 1 + (gate == "cx"))}{params}}}'
    )


def write_long_circuit(path: Path, qubits: int, gates: int) -> None:
    rng = random.Random(1)
    with path.open("w") as file:
        file.write(f'{{"num_qubits": {qubits}, "ops": [\n{random_op(qubits, rng)}')
        file.writelines(f",\n{random_op(qubits, rng)}" for _ in range(gates - 1))
        file.write("]}\n")


def bell_rows(file: Path) -> Iterator[dict[str, object]]:
    bell, simulator = qs.Circuit(2).h(0).cx(0, 1), qs.Simulator()
    file.write_text(bell.to_json())
    yield {"Bell pair": "qstride run", "microseconds": 1e3 * median_wall_ms(21, run_command, file)}
    names = {"qs": qs, "bell": bell, "sim": simulator}
    for statement in ("sim.run(bell)", "sim.run(bell).counts", "qs.Circuit(2).h(0).cx(0, 1)"):
        ms_per_thousand = median_wall_ms(9, timeit.Timer(statement, globals=names).timeit, 1000)
        yield {"Bell pair": statement, "microseconds": ms_per_thousand}


def long_row(file: Path, qubits: int, gates: int) -> dict[str, object]:
    write_long_circuit(file, qubits, gates)
    ms, output = timed(run_command, file)
    timing = json.loads(output)["timing_ms"]
    return {
        "qubits": qubits,
        "gates": gates,
        "process ms": ms,
        "load ms": timing["load"],
        "simulate ms": timing["simulate"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--qubits", type=int, default=10, help="of the long circuits")
    parser.add_argument(
        "--gates", type=int, nargs="*", default=[10**6, 10**7], help="their lengths"
    )
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "circuit.json")
        print_table(bell_rows(file))
        print_table(long_row(file, args.qubits, gates) for gates in args.gates)


if __name__ == "__main__":
    main()
