"""The interfaces that are processes: the `qstride` command, and C++ through `qstride-calls`."""

import json
import resource
import shutil
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import qstride as qs
from bench.everything.race import Contender, Race, SelfTimed, Setting
from bench.timing import timed


def _children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (usage.ru_utime + usage.ru_stime)


def process(setting: Setting, *words: object) -> tuple[float, bytes]:
    """The ms from its start to its exit, and its output."""
    before = _children_ms()
    ms, output = timed(lambda: subprocess.check_output(list(map(str, words))))
    return _children_ms() - before if setting.args.cpu_time else ms, output


def written(setting: Setting, circuit: qs.Circuit) -> Path:
    file = setting.folder / "circuit.json"
    file.write_text(circuit.to_json())
    return file


def command_race(
    setting: Setting,
    like: Race,
    file: Path,
    answer_of: Callable[[Any], Any],
    *options: object,
    launcher: Sequence[object] = (),
) -> Race:
    """`qstride run` on the job of another race. Its floor is the `simulate` that it reports."""
    args, simulated = setting.args, list[float]()
    place = ["--device", args.device, "--precision", setting.precision, "--threads", args.threads]

    def run() -> tuple[float, Any]:
        ms, output = process(setting, *launcher, "qstride", "run", file, "--json", *place, *options)
        report = json.loads(output)
        simulated.append(report["timing_ms"]["simulate"])
        return ms, answer_of(report)

    own = SelfTimed(lambda: (float(np.median(simulated)), None))
    floor = None if args.cpu_time else ("its simulate", own)
    ours = {"command": SelfTimed(run)}
    return Race(like.task, like.input, like.work, ours, like.is_right, floor=floor)


def in_cpp(setting: Setting, task: str, circuit: qs.Circuit, *numbers: int) -> dict[str, Contender]:
    """See calls.cpp. Nothing where that program is not on the PATH."""
    args = setting.args

    def run() -> tuple[float, Any]:
        place = [args.device, setting.precision, args.threads, args.repeats]
        words = ["qstride-calls", task, written(setting, circuit), *place, *numbers]
        wall_ms, cpu_ms, *answer = map(complex, process(setting, *words)[1].decode().split())
        return (cpu_ms if args.cpu_time else wall_ms).real, np.array(answer)

    return {"C++": SelfTimed(run, once=True)} if shutil.which("qstride-calls") else {}
