"""Inline noise by each method, and measurements in the middle."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import qstride as qs
from bench import density
from bench.everything.programs import command_race, written
from bench.everything.race import Contender, Race, Setting, installed, known, near
from bench.everything.workloads import HEISENBERG_STEPS, heisenberg

SURVIVAL = (1 - density.STRENGTH) ** HEISENBERG_STEPS  # Of each one of the damped chain.


def damped(width: int) -> qs.Circuit:
    return heisenberg(
        width,
        lambda circuit: [circuit.amplitude_damping(density.STRENGTH, q) for q in range(width)],
    )


def mixed(setting: Setting) -> Iterator[Race]:
    """Two more qubits make 16 times the size."""
    width = min(setting.qubits(6, 10, 13), 15 if setting.on_gpu else 12)
    circuit, simulator, args = damped(width), setting.simulator, setting.args
    rivals: dict[str, Contender] = {}
    if installed("qiskit_aer") and not setting.on_gpu:
        for fusion in False, True:
            run = partial(density.run_aer, circuit, setting.precision, args.threads, [fusion])
            rivals["aer, fusion" if fusion else "aer"] = setting.by_wall_clock(run)
    zeros = (1 - SURVIVAL) ** (width // 2)
    floor_ms = simulator.plan(circuit, method="density").floor_ms
    yield Race(
        "density matrix",
        f"{width} qubits",
        len(circuit) << 2 * width,
        {"Python": lambda: density.run_ours(simulator, circuit)[1]},
        near(zeros, zeros * 1e-3),
        rivals,
        ("its passes", known(floor_ms)) if floor_ms else None,
    )


def aer_counts(setting: Setting, circuit: qs.Circuit, shots: int, branching: bool) -> Any:
    from qiskit_aer import AerSimulator

    simulator = AerSimulator(
        method="statevector",
        precision=setting.precision,
        max_parallel_threads=setting.args.threads,
        shot_branching_enable=branching,
    )
    return simulator.run(density.in_aer_ops(circuit), shots=shots).result().get_counts()


def branching(setting: Setting) -> Iterator[Race]:
    shots, simulator = setting.count(100, 200), setting.simulator
    width = 6 if setting.size == "small" else 20 if setting.on_gpu else 14
    plain = heisenberg(width)
    measured = heisenberg(width, lambda circuit: circuit.measure(width // 2, 0))
    for task, circuit, share in (
        ("trajectories", damped(width).measure_all(), SURVIVAL),
        ("measuring half way", measured.measure_all(), 1),
    ):
        is_near = near(share * (width // 2), 5 * ((1 - share) * width / 2 / shots) ** 0.5)

        def is_right(counts: Any, is_near: Any = is_near) -> bool:
            return bool(is_near(sum(n * bits.count("1") for bits, n in counts.items()) / shots))

        def ours(circuit: qs.Circuit = circuit) -> Any:
            return simulator.run(circuit, shots, seed=1, method="trajectories").counts

        rivals: dict[str, Contender] = {}
        if installed("qiskit_aer") and not setting.on_gpu:
            for name, branches in ("aer", False), ("aer, branching", True):
                rivals[name] = partial(aer_counts, setting, circuit, shots, branches)
        floor = ("the plain run", partial(simulator.run, plain, shots))
        size = f"{shots} shots of {width} qubits"
        yield (race := Race(task, size, shots, {"Python": ours}, is_right, rivals, floor))
        options = ["--shots", shots, "--seed", 1, "--method", "trajectories"]
        file = written(setting, circuit)
        yield command_race(setting, race, file, lambda report: report["counts"], *options)
