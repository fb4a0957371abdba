"""The folders include each other only in the order that docs/architecture.md gives."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LIBRARY = {"gates", "circuits", "kernels", "simulator"}
BELOW = {
    "kernels": set(),
    "gates": {"kernels"},
    "circuits": {"gates", "kernels"},
    "simulator": {"gates", "circuits", "kernels"},
    "cli": LIBRARY,
    "bindings": LIBRARY,
}
# By header, the folders that may include it. Ours that end in .cuh bring CUDA's with them.
CUDA = r"(cuda|cublas|cusolver|nv|cooperative_groups|driver_types|mma\.h|cub/|thrust/).*|.*\.cuh"
HOMES = {
    CUDA: ("kernels/cuda/", "kernels/tensor/cuda/", "kernels/ranks/"),
    r"(mpi|nccl)\.h": ("kernels/ranks/",),
}


def fault(file, header, ours):
    folder, target = file.split("/")[0], header.split("/")[0]
    if ".." in header or (ours and target not in BELOW):
        return "an include starts at the repository's root"
    if target in BELOW and target not in BELOW[folder] | {folder}:
        return f"{folder}/ may not use {target}/"
    for pattern, homes in HOMES.items():
        if re.fullmatch(pattern, header) and not file.startswith(homes):
            return f"it belongs in {' or '.join(homes)}"
    return None


@pytest.mark.parametrize("folder", BELOW)
def test_a_folder_keeps_to_the_order(folder):
    includes = [
        (path.relative_to(ROOT).as_posix(), header, mark == '"')
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
        for mark, header in re.findall(r'^\s*#\s*include ([<"])(.+?)[>"]', path.read_text(), re.M)
    ]
    assert includes
    assert [(*each[:2], why) for each in includes if (why := fault(*each))] == []


@pytest.mark.parametrize(
    ("file", "header", "ours"),
    [
        ("kernels/cpu/cpu.cpp", "gates/table.h", True),
        ("circuits/load.cpp", "simulator/state.h", False),
        ("gates/table.cpp", "../circuits/circuit.h", True),
        ("cli/run.cpp", "tests/support/files.h", True),
        ("simulator/engine.cpp", "kernels/cuda/check.cuh", True),
        ("kernels/cpu/cpu.cpp", "cuda_runtime.h", False),
        ("kernels/cuda/backend.cu", "mpi.h", False),
    ],
)
def test_a_breach_is_found(file, header, ours):
    assert fault(file, header, ours)
