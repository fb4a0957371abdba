"""Rows of parameter values, from Python and from the command."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import qstride as qs

T, U = qs.Parameter("t"), qs.Parameter("u")


def pair():
    return qs.Circuit(2).rx(T, 0).ry(2 * U, 1)


def test_a_late_controlled_phase(sim, atol):
    circuit = qs.Circuit(2).x(1).h(0).cp(T, 1, 0).h(0)
    for t in (0, 0.7, np.pi):
        assert sim.expectation(circuit, "Z0", {T: t}) == pytest.approx(np.cos(t), abs=atol)


def test_every_way_to_give_rows(sim, atol, rng):
    table = rng.uniform(-4, 4, (5000, 2))
    t, u = table.T
    expected = np.stack([np.cos(t), np.sin(2 * u)], axis=1)
    for params in (table, np.asfortranarray(table), table.tolist(), {"t": t, U: list(u)}):
        values = sim.expectation(pair(), ["Z0", "X1"], params)
        np.testing.assert_allclose(values, expected, atol=atol)
    values, errors = sim.expectation(pair(), "Z0 Z1", {"t": t[::-1], "u": 1}, standard_error=True)
    np.testing.assert_allclose(values, np.cos(t[::-1]) * np.cos(2), atol=atol)
    assert errors.tolist() == [0] * 5000
    assert sim.expectation(pair(), "Z0", table[3]) == pytest.approx(np.cos(t[3]), abs=atol)
    assert sim.expectation(pair(), ["Z0"], table[:1]).shape == (1, 1)
    assert sim.expectation(pair(), ["Z0", "Z1"], table[:0]).shape == (0, 2)
    assert sim.run(pair(), params=table[:0]) == []


def test_numbers_in_names_count_by_value():
    circuit = qs.Circuit(12)
    for q in reversed(range(12)):
        circuit.rx(qs.Parameter(f"a[{q}]"), q)
    assert list(circuit.parameters) == [f"a[{q}]" for q in range(12)]
    values = qs.Simulator().expectation(circuit, [f"Z{q}" for q in range(12)], np.arange(12))
    np.testing.assert_allclose(values, np.cos(np.arange(12)), atol=1e-12)


def test_an_edit_takes_effect_after_a_run(sim, atol):
    circuit = qs.Circuit(1).rx(T, 0)
    for turns in (1, 2, 3):
        assert sim.expectation(circuit, "Z0", [0.4]) == pytest.approx(np.cos(0.4 * turns), abs=atol)
        circuit.rx(T, 0)


def test_threads_share_a_circuit_and_its_plans():
    circuit, sims = pair(), [qs.Simulator("cpu", precision) for precision in ("double", "single")]
    with ThreadPoolExecutor(4) as pool:
        values = pool.map(lambda t: sims[t % 2].expectation(circuit, "Z0", [t, 0]), range(200))
    np.testing.assert_allclose(list(values), np.cos(range(200)), atol=1e-6)


def test_each_row_draws_its_own_shots_at_any_thread_count(device):
    circuit = qs.Circuit(9).ry(T, 0).measure(0, 0).readout_error([[1, 0], [0.5, 0.5]], 0)
    for q in range(1, 9):
        circuit.h(q)
    t = np.tile([1.0, 2.0], 100)
    one, three = (
        [r.samples for r in qs.Simulator(device, threads=n).run(circuit, 2000, 1, {"t": t})]
        for n in (1, 3)
    )
    assert np.array_equal(one, three)
    assert len({samples.tobytes() for samples in one}) == 200
    np.testing.assert_allclose(np.mean(one, axis=(1, 2)), np.sin(t / 2) ** 2 / 2, atol=0.05)


@pytest.mark.parametrize("method", ["density", "trajectories"])
def test_rows_under_noise(sim, method):
    t = np.linspace(0, 3, 4)
    circuit = qs.Circuit(1).rx(T, 0).depolarizing(0.2, 0)
    options = {"method": method, "shots": 4000, "seed": 1, "standard_error": True}
    values, errors = sim.expectation(circuit, "Z0", {"t": t}, **options)
    assert np.all(abs(values - 0.8 * np.cos(t)) < 5 * errors + 1e-5)


def test_rows_of_a_circuit_that_branches(sim):
    circuit = qs.Circuit(1).rx(T, 0).measure(0, 0).x(0).measure(0, 1)
    results = sim.run(circuit, 10, params={"t": [0, np.pi]})
    assert [result.counts for result in results] == [{"10": 10}, {"01": 10}]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"t": [1, 2]}, '"u" has no value'),
        ({"t": [1], "u": 0, "uu": [1]}, 'unknown parameter "uu"'),
        ({"t": [1, 2, np.nan], "u": 0}, 'row 2: the parameter "t" is nan'),
        ({"t": [1, 2], "u": [1, 2, 3]}, '"u" has 3 values, but "t" has 2'),
        ({"t": [1, 2], "u": [1, 1e308]}, r"row 1: ops\[1\] \(ry\)"),
        ({"t": [[1]], "u": 0}, '"t" have 2 axes'),
        ({"t": [1j], "u": 0}, '"t" must be real'),
        ({"t": 1, T: 2, "u": 0}, '"t" is given twice'),
        ([[1, 2], [3]], "row 1 of params has 1 value, but row 0 has 2"),
        (np.zeros((4, 1)), '"u" has none'),
        (np.zeros((1, 1, 2)), "params has 3 axes"),
    ],
)
def test_a_fault_is_named(params, message):
    with pytest.raises(ValueError, match=message):
        qs.Simulator().expectation(pair(), "Z0", params)


def test_rows_are_refused_where_they_cannot_fit():
    sim = qs.Simulator()
    with pytest.raises(ValueError, match="one value for each parameter"):
        sim.state(pair(), np.zeros((2, 2)))
    with pytest.raises(MemoryError, match="results of the rows"):
        sim.run(pair(), 10**7, params=np.zeros((10**6, 2)))
    typed = qs.loads("OPENQASM 3; input uint[2] k; qubit q; U(k, 0, 0) q;")
    with pytest.raises(ValueError, match='row 1: the parameter "k" is 4'):
        sim.run(typed, params={"k": [3, 4]})


def test_a_grid_from_the_command(command):
    args = "--sweep", "t=0:pi:3", "--sweep", "u=0,pi/2", "--expect", "Z0 Z1", "--amplitudes", 0
    rows = json.loads(command("run", "-", *args, "--json", stdin=pair()).stdout)["rows"]
    grid = [(t, u) for t in (0, np.pi / 2, np.pi) for u in (0, np.pi / 2)]
    assert [row["parameters"] for row in rows] == [{"t": t, "u": u} for t, u in grid]
    for row, (t, u) in zip(rows, grid, strict=True):
        assert row["expectations"] == pytest.approx([np.cos(t) * np.cos(2 * u)])
        assert row["amplitudes"]["0"] == pytest.approx([np.cos(t / 2) * np.cos(u), 0])
    assert rows[-1]["counts"] == {"11": 1024}


@pytest.mark.parametrize("rows", [{"t": [0, np.pi]}, [{"t": 0}, {"t": np.pi}]])
def test_rows_from_a_file(command, tmp_path, rows):
    (file := tmp_path / "rows.json").write_text(json.dumps(rows))
    shown = command("run", "-", "--rows", file, "--set", "u=0", "--shots", 5, stdin=pair()).stdout
    assert "t = 0\n00  5" in shown
    assert "t = 3.14159\n01  5" in shown


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--sweep", "t=0:1"], "NAME=FIRST:LAST:COUNT"),
        (["--sweep", "t=0:1:2.5"], "NAME=FIRST:LAST:COUNT"),
        (["--sweep", "t=0:1:2"], '"u" has no value'),
        (["--sweep", "t=0,1", "--set", "t=1"], '"t" is given twice'),
        (["--sweep", "t=0:1:2000", "--sweep", "u=0:1:2000"], "4000000 rows"),
        (["--rows", '{"t": [1], "u": [1, 2]}'], '"u" has 2 values, but "t" has 1'),
        (["--rows", '[{"t": 1}, {"t": 1, "u": 1}]'], 'the first row has no "u"'),
        (["--rows", '[{"t": 1, "u": 1}, {"t": 1}]'], '"u"'),
        (["--rows", "[]"], "no rows"),
    ],
)
def test_the_command_names_a_fault(command, tmp_path, args, message):
    if args[0] == "--rows":
        (file := tmp_path / "rows.json").write_text(args[1])
        args = ["--rows", file]
    done = command("run", "-", *args, stdin=pair())
    assert done.returncode == 2
    assert message in done.stderr


def test_rows_with_variances_and_an_initial_state(sim, atol, command):
    t = np.array([0.3, 1.1])
    variances = sim.variance(pair(), "Z0", {"t": t, "u": 0})
    np.testing.assert_allclose(variances, np.sin(t) ** 2, atol=atol)
    values = sim.expectation(pair(), "Z0", {"t": t, "u": 0}, initial_state=np.eye(4)[1])
    np.testing.assert_allclose(values, -np.cos(t), atol=atol)
    args = "--sweep", "t=0.3,1.1", "--set", "u=0", "--expect", "Z0", "--variance", "--json"
    rows = json.loads(command("run", "-", *args, stdin=pair()).stdout)["rows"]
    np.testing.assert_allclose([row["variances"][0] for row in rows], np.sin(t) ** 2)
