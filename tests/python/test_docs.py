"""The examples in the README and the manuals run, and print what they show."""

import doctest
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "docs/cli.md", ROOT / "docs/python.md", ROOT / "docs/noise.md"]
PAGES += [ROOT / "docs/tensor.md", ROOT / "docs/channels.md", ROOT / "docs/variational.md"]
TIMES = r'[\d.]+ ms|"timing_ms":\{.*?\}'


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


SEEDED = [b for p in PAGES for b in blocks(p, "console") if re.search("--seed|qstride channel", b)]


def shell(line):
    return subprocess.check_output(line, shell=True, cwd=ROOT, text=True)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_sessions(page):
    session = "\n".join(blocks(page, "pycon"))
    test = doctest.DocTestParser().get_doctest(session, {}, page.name, str(page), 0)
    assert doctest.DocTestRunner(verbose=False).run(test).failed == 0


@pytest.mark.parametrize("block", SEEDED, ids=lambda block: block.split("\n")[0])
def test_console_sessions(block):
    line, shown = block.removeprefix("$ ").split("\n", 1)
    assert re.sub(TIMES, "", shell(line)) == re.sub(TIMES, "", shown)


@pytest.mark.parametrize("line", blocks(ROOT / "docs/cli.md", "sh"))
def test_commands(line):
    assert shell(line)


@pytest.mark.parametrize("file", sorted(ROOT.glob("circuits/examples/*")), ids=lambda p: p.name)
def test_example_circuits(command, file):
    assert command("run", file).returncode == 0
