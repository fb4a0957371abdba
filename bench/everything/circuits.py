"""Whole circuits: the workloads and a corpus's large files, directly and through the adapters."""

import importlib
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import islice
from typing import Any

import qstride as qs
from bench import frameworks, rivals
from bench.corpus import large_files
from bench.everything.programs import command_race, in_cpp, written
from bench.everything.race import Contender, Race, Setting, installed, known, near
from bench.everything.workloads import WORKLOADS

ADAPTER_WORKLOADS = {"qiskit": "transpiled", "cirq": "phase", "pennylane": "heisenberg"}


def checked_amplitudes(
    setting: Setting, circuit: qs.Circuit
) -> tuple[list[int], Callable[[Any], bool]]:
    """Some likely indices, and a test of their amplitudes. It fails unless the state that they
    come from goes back to zero under the inverse of each gate's matrix."""
    state = setting.simulator.state(circuit)
    indices = [int(bits, 2) for bits in state.sample(8, seed=1).counts]
    amplitudes, inverse = state.amplitudes(indices), qs.Circuit(circuit.num_qubits)
    for action in reversed(circuit.actions()):
        if action.targets:
            inverse.unitary(
                action.matrix.conj().T,
                action.targets,
                controls=action.controls,
                control_values=action.control_values,
            )
    returns = abs(abs(state.apply(inverse).amplitudes([0])[0]) - 1) < setting.tolerance
    is_near = near(amplitudes, setting.tolerance * abs(amplitudes).max())
    return indices, lambda answer: bool(returns) and is_near(answer)


def amplitudes_of(report: Any) -> list[complex]:
    return [complex(*pair) for pair in report["amplitudes"].values()]


def simulators(setting: Setting, job: rivals.Job, stack: ExitStack) -> dict[str, Contender]:
    found: dict[str, Contender] = {}
    has_wide_gate = any(len(action.controls) > 10 for action in job.circuit.actions())
    for rival in rivals.RIVALS:
        suits = rival.device == setting.args.device and job.precision in rival.precisions
        if suits and rival.installed(job.custatevec):
            run = stack.enter_context(rival.runner(job))
            for fusion in rival.chosen(setting.args.fusion):
                name = f"{rival.name}, fusion {fusion}"
                if name == "qulacs, fusion 1" and has_wide_gate:
                    continue  # Its light optimiser would multiply out that gate's whole matrix.
                found[name] = setting.by_wall_clock(partial(run, fusion))
    if setting.on_gpu and not found:
        found["a copy a gate"] = setting.copies(job.circuit.num_qubits, len(job.circuit))
    return found


def workload(name: str, setting: Setting) -> Iterator[Race]:
    circuit, simulator = WORKLOADS[name](setting.qubits()), setting.simulator
    width = circuit.num_qubits
    indices, is_right = checked_amplitudes(setting, circuit)
    ours = {
        "Python": lambda: simulator.state(circuit).amplitudes(indices),
        **in_cpp(setting, "state", circuit, *indices),
    }
    plan, args = simulator.plan(circuit), setting.args
    floor = ("its passes", known(plan.floor_ms)) if plan.floor_ms else None
    job = rivals.Job(circuit, setting.precision, args.threads, indices, args.custatevec)
    with ExitStack() as stack:
        others = simulators(setting, job, stack) if setting.size in args.sizes else {}
        size = f"{width} qubits, {len(circuit)} gates"
        yield (race := Race(name, size, len(circuit) << width, ours, is_right, others, floor))
    listed = ",".join(map(str, indices))
    file = written(setting, circuit)
    yield command_race(setting, race, file, amplitudes_of, "--amplitudes", listed)


def sharded(setting: Setting) -> Iterator[Race]:
    """Each rank has the threads of the other rows. Ranks on one card would only take turns."""
    if setting.on_gpu or not shutil.which("mpirun"):
        return
    launcher = ["mpirun", "-n", "2", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    trial = [*launcher, "qstride", "run", str(written(setting, qs.Circuit(1)))]
    if b"built without MPI" in subprocess.run(trial, capture_output=True).stderr:
        return
    circuit = WORKLOADS["heisenberg"](setting.qubits(14, cpu=23))
    indices, is_right = checked_amplitudes(setting, circuit)
    size = f"{circuit.num_qubits} qubits, {len(circuit)} gates"
    work = len(circuit) << circuit.num_qubits
    like = Race(
        "heisenberg on 2 ranks",
        size,
        work,
        {},
        lambda r: r.get("shards") == 2 and is_right(amplitudes_of(r)),
    )
    file, listed = written(setting, circuit), ",".join(map(str, indices))
    yield command_race(
        setting, like, file, dict, "--use-ranks", "shard", "--amplitudes", listed, launcher=launcher
    )


def corpus(setting: Setting) -> Iterator[Race]:
    folder = setting.args.corpus
    if folder is None or setting.size != "large":
        return
    for name in large_files(folder, setting.args.max_qubits):
        circuit = qs.load(folder / name)
        indices, is_right = checked_amplitudes(setting, circuit)
        like = Race(name, f"{circuit.num_qubits} qubits, {len(circuit)} ops", 1, {}, is_right)
        listed = ",".join(map(str, indices))
        yield command_race(setting, like, folder / name, amplitudes_of, "--amplitudes", listed)


def contest_race(
    name: str, family: str, setting: Setting, job: frameworks.Job, contest: frameworks.Contest
) -> Race:
    """Its answer is checked against that of the first rival."""
    wanted = tuple(f"fusion {size}" for size in setting.args.fusion or [])
    others = {key: call for key, call in contest.rivals.items() if key.endswith(wanted)}
    others = others or dict(contest.rivals)
    is_near = near(contest.numbers(next(iter(others.values()))()), contest.tolerance)
    width, gates = job.circuit.num_qubits, len(job.circuit)
    return Race(
        f"{family}, {contest.task}",
        f"{width} qubits, {gates} gates",
        gates << width,
        {name: contest.ours},
        lambda answer: is_near(contest.numbers(answer)),
        others,
    )


def adapter(name: str, setting: Setting) -> Iterator[Race]:
    """Every call on one workload, and the first call on wide controls too."""
    if not all(map(installed, frameworks.PACKAGES[name])):
        return
    framework: frameworks.Framework = importlib.import_module(f"bench.frameworks.{name}")
    width, args = setting.qubits(6, 17, 20), setting.args
    for family, calls in (ADAPTER_WORKLOADS[name], None), ("grover", 1):
        job = frameworks.Job(WORKLOADS[family](width), args.device, setting.precision, args.threads)
        for contest in islice(framework.contests(job), calls):
            yield contest_race(name, family, setting, job, contest)
