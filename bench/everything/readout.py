"""What comes out of a finished state: shots, copies, files, and measures of its parts."""

import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from bench import states
from bench.everything.programs import command_race, in_cpp, written
from bench.everything.race import Race, Setting, near
from bench.everything.workloads import transpiled


def shots(setting: Setting) -> Iterator[Race]:
    count, width = setting.count(1000, 10**6), 8 if setting.size == "small" else 22
    circuit = transpiled(width)
    state, (library, xp) = setting.simulator.state(circuit), setting.arrays
    vector = xp.asarray(state.numpy())
    is_near = near(state.probabilities([width - 1])[1], 3 / count**0.5)

    def is_right(answer: Any) -> bool:
        """Judges how often the top bit is 1."""
        if isinstance(answer, dict):
            return is_near(sum(n for bits, n in answer.items() if bits[0] == "1") / count)
        return is_near(answer[:, -1].mean() if answer.ndim == 2 else answer)

    def draw() -> Any:
        sums = xp.cumsum(abs(vector) ** 2, dtype=float)
        return xp.searchsorted(sums, xp.sort(xp.random.random(count)) * sums[-1])

    def counts() -> dict[str, int]:
        found = (setting.on_host(each).tolist() for each in xp.unique(draw(), return_counts=True))
        return {f"{index:0{width}b}": n for index, n in zip(*found, strict=True)}

    def bits() -> Any:
        shuffled = setting.on_host(draw()[xp.random.permutation(count)]).reshape(-1, 1)
        return np.unpackbits(shuffled.view(np.uint8), axis=1, count=width, bitorder="little")

    size = f"{count} shots of {width} qubits"
    ours = {
        "Python": lambda: state.sample(count, seed=1).counts,
        **in_cpp(setting, "counts", circuit, count),
    }
    yield (race := Race("counts", size, count, ours, is_right, {library: counts}))
    file = written(setting, circuit)
    yield command_race(setting, race, file, lambda report: report["counts"], "--shots", count)
    ours = {"Python": lambda: state.sample(count, seed=1).samples}
    yield Race("samples", size, count, ours, is_right, {library: bits})


def copies(setting: Setting) -> Iterator[Race]:
    width = setting.qubits(cpu=21, gpu=23)
    circuit, file = transpiled(width), setting.folder / "state.npy"
    state, (library, xp) = setting.simulator.state(circuit), setting.arrays
    vector = xp.asarray(state.numpy())
    indices = [1, 2**width // 3, 2**width - 2]
    amplitudes = state.amplitudes(indices)

    def race(task: str, ours: Any, theirs: Any, expected: Any = amplitudes) -> Race:
        def is_right(answer: Any) -> bool:
            array = answer if isinstance(answer, np.ndarray) else np.load(file, mmap_mode="r")
            return near(expected, setting.tolerance * abs(expected).max())(array[indices])

        return Race(
            task, f"{width} qubits", 2**width, {"Python": ours}, is_right, {library: theirs}
        )

    def save() -> None:
        with file.open("wb") as out:
            xp.save(out, vector)
            out.flush()
            os.fsync(out.fileno())

    yield race("numpy()", state.numpy, vector.get if setting.on_gpu else vector.copy)
    yield race(
        "probabilities()",
        state.probabilities,
        lambda: setting.on_host(xp.square(abs(vector), dtype=float)),
        abs(amplitudes) ** 2,
    )
    yield (saving := race("save", lambda: state.save(file), save))
    file.unlink()
    yield command_race(setting, saving, written(setting, circuit), id, "--save-state", file)


def measures(setting: Setting) -> Iterator[Race]:
    """The cases of bench.states."""
    width, (library, xp) = setting.qubits(cpu=20, gpu=24), setting.arrays
    cases = states.cases(xp, setting.simulator, width, 2, setting.folder / "state.npy")
    for task, ours, theirs in cases:

        def waited(call: Any = theirs) -> Any:
            answer = call()
            return setting.on_host(answer) if isinstance(answer, xp.ndarray) else answer

        is_right = near(waited(), setting.tolerance)
        yield Race(task, f"{width} qubits", 2**width, {"Python": ours}, is_right, {library: waited})
