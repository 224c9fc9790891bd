"""The harness works, at a tiny size. No time is asserted."""

import json
import re
import shlex
from pathlib import Path

import pytest

import tabrl as tr
from bench import harness
from bench.__main__ import CASES, main
from bench.harness import Contender, near, race
from bench.models import own_columns

PAGE = (Path(__file__).parent.parent / "docs" / "benchmarks.md").read_text("utf-8")


@pytest.fixture(autouse=True)
def small(monkeypatch, tmp_path):
    monkeypatch.setattr("bench.planning.PEERS", {"absent-peer": None})
    monkeypatch.delitem(CASES, "solve-car-rental")  # it has only one size
    monkeypatch.chdir(tmp_path)


def test_the_manuals_commands_run_every_case(capsys):
    for line in re.findall(r"^python -m bench(.*)", PAGE, re.M):
        main([*shlex.split(line, comments=True), "--scale", "0.0005", "--rounds", "1"])
    printed, report = capsys.readouterr().out, json.loads(Path("after.json").read_text())
    assert list(report["cases"]) == list(CASES)
    assert all(report["cases"].values())
    assert report["versions"]["numpy"]
    assert "absent-peer: skipped, since it is not installed" in printed
    assert re.search(r"%.* train-taxi, numba", printed)
    assert Path("speed.png").stat().st_size


def test_the_solvers_race_on_your_model_with_its_endings():
    assert tr.solve(tr.MDP.from_transitions(**own_columns("Taxi-v4")), gamma=0.99).value.max() == pytest.approx(20)


def test_a_wrong_answer_has_no_speed():
    race(
        "sums",
        [Contender(name, lambda _, n=n: n, quality=float) for name, n in (("a", 1), ("b", 2))],
        1,
        right=near(0.1),
    )
    right, wrong = harness.RESULTS[-1]["contenders"]
    assert (right["ratio"], wrong["ratio"], wrong["seconds"], wrong["wrong"]) == (1, None, None, True)
