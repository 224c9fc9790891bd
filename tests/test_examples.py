"""The examples redraw Sutton and Barto's figures. The numbers expected here were computed apart from this project."""

import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot
from pytest import approx

EXAMPLES = Path(__file__).parent.parent / "examples"


def arm(reward, share):
    return approx(reward, abs=0.1), approx(share, abs=0.04)


KNOWN = {
    "cliff": {"SARSA": approx(-27, abs=3), "Q-learning": approx(-50.4, abs=3), "Expected SARSA": approx(-20.7, abs=1)},
    "maximisation_bias": approx({"Q-learning": 0.12, "Double Q-learning": 0.07}, abs=0.015),
    "random_walk": approx({"Monte Carlo": 0.054377, "TD(0)": 0.116735}, abs=0.004),
    "baird": approx({"weight 8": 335.001}, abs=1e-3),
    "short_corridor": {
        "best chance": approx(0.585786, abs=0.003),
        "value": approx(-11.656854, abs=1e-3),
        "learned": approx(0.585786, abs=0.03),
    },
    "gambler": approx({25: 0.16, 50: 0.4, 75: 0.64}),
    "car_rental": approx({(0, 0): 421.414, (10, 10): 574.948, (20, 20): 636.990}, abs=1e-3),
    "blackjack": {"optimal": approx(-0.043113, abs=1e-6), "learned": approx(-0.043113, abs=1e-3)},
}


@pytest.fixture
def example(tmp_path, monkeypatch):
    def run(name):
        numbers = runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"]()
        assert pyplot.imread(f"{name}.png").std() > 0.05
        return numbers

    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    yield run
    pyplot.close("all")


@pytest.mark.parametrize("name", KNOWN)
def test_known_answers(example, name):
    assert example(name) == KNOWN[name]


def test_the_testbed(example):
    found = example("testbed")
    assert [found.pop(name)[1] for name in ("baseline", "no baseline")] == approx([0.85, 0.49], abs=0.04)
    assert found == {
        "epsilon 0": arm(1.03, 0.36),
        "epsilon 0.01": arm(1.32, 0.6),
        "epsilon 0.1": arm(1.37, 0.8),
        "UCB": arm(1.49, 0.855),
    }


def test_traces_speed_the_mountain_car(example):
    found = example("mountain_car")
    assert -140 < found["lam 0"] < found["lam 0.9"]


def test_the_study_passes_through_the_cliffs_answers(example):
    found = example("parameter_study")
    assert [found[kind, 0.5] for kind in ("Sarsa", "QLearning", "ExpectedSarsa")] == approx([-27, -50.4, -20.7], abs=3)


def test_learning_beats_tuned_reorder_points():
    rule, learned = runpy.run_path(str(EXAMPLES / "inventory.py"))["main"](10_000_000)
    assert learned < 0.92 * rule
