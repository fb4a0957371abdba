"""The scripts in examples/ run, and reach what they set out to."""

import runpy
from pathlib import Path

import pytest


@pytest.fixture
def example(capsys):
    """Runs one, and returns what it prints after each label."""

    def run(name):
        runpy.run_path(Path(__file__).parents[2] / "examples" / name, run_name="__main__")
        return dict(line.split(": ") for line in capsys.readouterr().out.splitlines())

    return run


def test_vqe_reaches_the_known_energy_of_hydrogen(example):
    printed = example("vqe_h2.py")
    assert float(printed["Hartree-Fock energy"]) == pytest.approx(-1.11668, abs=1e-5)
    assert float(printed["ground energy"]) == pytest.approx(-1.13727, abs=1e-5)
    assert float(printed["variance, which is 0 in an eigenstate"]) == 0


def test_qaoa_finds_the_best_cut(example):
    printed = example("qaoa_maxcut.py")
    assert 11 < float(printed["mean cut"]) <= 12
    assert printed["best cut of 100 shots"] == "12"


def test_the_classifier_learns(example):
    assert float(example("classifier.py")["accuracy on new points"]) > 0.85
