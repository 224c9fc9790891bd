import numpy as np
import pytest
from matplotlib.figure import Figure

import tabrl as tr
from tabrl.cli import main

CLIFF = tr.problems.cliff()


@pytest.fixture
def ax():
    return Figure().subplots()


def test_a_study_has_a_line_for_each_learner(ax):
    alphas = [0.01, 0.1, 1]
    learners = tr.grid(tr.QLearning, gamma=1, alpha=alphas) | tr.grid(tr.ExpectedSarsa, gamma=1, alpha=alphas)
    result = tr.sweep(CLIFF, learners, episodes=10, runs=3, seed=0)
    lines = [line for line in tr.plots.study(result, "alpha", "return", ax=ax).lines if len(line.get_xdata())]
    assert np.hstack([line.get_ydata() for line in lines]).tolist() == [
        row.mean for row in result.summary("return").rows.values()
    ]
    assert ax.get_xscale() == "log"


def test_a_sweep_of_only_scores_draws_its_curves_or_a_study(ax):
    few, many = (tr.grid(tr.Sarsa, gamma=1, alpha=np.linspace(0.1, 0.5, count)) for count in (2, 12))
    result = tr.sweep(CLIFF, few, episodes=20, runs=3, seed=0, tables=False)
    np.testing.assert_allclose(
        result.plot(ax).lines[0].get_ydata(), result["Sarsa alpha=0.1"].curve.returns.mean(axis=0)
    )
    assert tr.sweep(CLIFF, many, episodes=5, runs=2, seed=0).plot(Figure().subplots()).get_xlabel() == "alpha"


@pytest.mark.parametrize("command", ["train cliff --steps 1e4", "solve gambler", "sweep testbed --grid epsilon=0,0.1"])
def test_the_command_line_writes_a_picture(command, tmp_path):
    with pytest.raises(SystemExit) as caught:
        main([*command.split(), "--plot", str(tmp_path / "picture.png")])
    assert not caught.value.code
    assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
