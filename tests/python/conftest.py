"""Fixtures that run a test on each device and precision, and the command as a user would."""

import subprocess

import numpy as np
import pytest
from tensor_libraries import Library

import qstride as qs


def pytest_terminal_summary(terminalreporter):
    if reason := qs.info().no_gpu_reason:
        terminalreporter.write_line(f"GPU cases are skipped: {reason}")


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and (system := qs.info()).gpu is None:
        pytest.skip(system.no_gpu_reason)
    return request.param


@pytest.fixture(params=["double", "single"])
def precision(request):
    return request.param


@pytest.fixture
def sim(device, precision):
    return qs.Simulator(device, precision)


@pytest.fixture
def atol(precision):
    return {"double": 1e-12, "single": 1e-5}[precision]


@pytest.fixture(params=["numpy", "torch-cpu", "torch-gpu", "cupy"])
def library(request):
    return Library(request.param)


@pytest.fixture(params=["numpy", "torch-gpu"])
def engine(request):
    """A library for each device, for the tests that are about the arithmetic alone."""
    return Library(request.param)


@pytest.fixture
def torch():
    """PyTorch, for the tests that need it on a GPU."""
    return Library("torch-gpu").module


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture
def command():
    """Runs `qstride ARGS`, with a circuit or text on standard input."""

    def run(*args, stdin="", **options):
        text = stdin.to_json() if isinstance(stdin, qs.Circuit) else stdin
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(["qstride", *map(str, args)], input=text, text=True, **options)

    return run


@pytest.fixture(scope="session")
def endless():
    """A circuit that no device finishes while a test waits, though its state is small."""
    width = 28 if qs.info().gpu else 24
    layers = qs.family("qv", width).to_dict()["ops"]
    return qs.Circuit.from_dict({"num_qubits": width, "ops": layers * 200})
