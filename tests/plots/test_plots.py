import sys
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx

import tabrl as tr
from tabrl import bandits, plots
from tabrl.plots.layout import find_grid


@pytest.fixture
def ax():
    return Figure().subplots()


def runs_of(returns, episodes=1, diverged=False):
    returns = np.array(returns, float)
    curve = tr.Curve(np.arange(1, returns.shape[1] + 1), returns, ~np.isnan(returns) * np.array(episodes), "episode")
    return SimpleNamespace(curve=curve, diverged=np.broadcast_to(diverged, len(returns)))


def names(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_band_is_students_interval_of_the_mean(ax):
    plots.curves({"a": runs_of([[1, 1], [2, 2], [3, 3]])}, ax=ax)
    heights = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert ax.lines[0].get_ydata() == approx([2, 2])
    assert (heights.min(), heights.max()) == approx((2 - 4.302653 / 3**0.5, 2 + 4.302653 / 3**0.5), abs=1e-5)


def test_pooled_bins_are_weighted_by_their_episodes(ax):
    plots.curves({"a": runs_of([[1, 5, np.nan, 7]], episodes=[3, 1, 0, 2])}, points=2, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[2, 2], [4, 7]]


def test_diverged_runs_are_counted_and_partial_means_stand_apart(ax):
    plots.curves({"a": runs_of([[1, 4], [3, np.nan], [99, 99]], diverged=[False, False, True])}, ax=ax)
    assert ax.lines[0].get_ydata() == approx([2, np.nan], nan_ok=True)
    assert ax.lines[1].get_xydata().tolist() == [[2, 4]]
    assert names(ax) == ["a (1 of 3 runs diverged, not drawn)"]


def test_an_infinite_gap_is_marked_on_the_edge(ax):
    run = tr.train(tr.problems.cliff(), tr.QLearning(gamma=1), steps=10_000, runs=5, seed=0, evaluate_every=200)
    run.plot(ax)
    infinite = np.isinf(run.curve.optimality_gap).any(axis=0)
    assert infinite.any()
    assert np.array_equal(np.isnan(ax.lines[0].get_ydata()), infinite)
    assert np.array_equal(ax.lines[1].get_xdata(), run.curve.evaluated_at[infinite])


def test_names_stay_text(ax):
    plots.curves({"_mine": runs_of([[1, 2]])}, ax=ax)
    plots.curves({r"$\nonsense$": runs_of([[1, 2]])}, ax=ax).figure.draw_without_rendering()
    assert names(ax) == ["_mine", r"\$\nonsense\$"]


def test_a_bandits_usual_picture_ends_at_its_regret(ax):
    runs = tr.train(bandits.Gaussian(), bandits.UCB(), steps=3001, runs=4, seed=0)
    assert runs.plot(ax).lines[0].get_xydata()[-1] == approx([3001, runs.regret.mean()])


def test_a_grid_has_values_under_arrows(ax):
    plots.usual(tr.solve(tr.problems.goal_grid(), gamma=0.9), ax)
    assert ax.images[-1].get_array().filled(0) == approx(np.array([[90, 100, 0], [81, 90, 100]]))
    (arrows,) = ax.collections
    moves = {(round(y), round(x)): (np.sign(v), np.sign(u)) for x, y, u, v in np.c_[arrows.XY, arrows.U, arrows.V]}
    assert (moves[0, 1], moves[1, 2], len(moves)) == ((0, 1), (-1, 0), 5)


@pytest.mark.parametrize("slippery", [False, True])
@pytest.mark.parametrize("rows", [None, ["SFFH", "FFFG"], ["SF", "HF", "FG"], ["HSFG"]])
def test_a_lake_is_known_from_its_model(rows, slippery):
    env = gymnasium.make("FrozenLake-v1", desc=rows, is_slippery=slippery)
    drawn = env.unwrapped.desc.astype(str)
    assert (
        find_grid(tr.MDP.from_gymnasium(env)).marks.tolist() == np.where(np.isin(drawn, ["H", "G"]), drawn, "").tolist()
    )


def test_the_cliff_is_known_and_a_random_model_is_not():
    assert find_grid(tr.MDP.from_gymnasium("CliffWalkingSlippery-v1")).directions == ["up", "right", "down", "left"]
    assert find_grid(tr.problems.garnet(48, 4, 3, seed=0)) is None


def test_one_dimension_is_a_line_without_terminal_states(ax):
    plots.grid(tr.evaluate(tr.problems.random_walk(), [0] * 7, gamma=1), ax=ax)
    assert ax.lines[0].get_xydata() == approx(np.c_[1:6, np.arange(1, 6) / 6])


@pytest.mark.parametrize("space", [{"state_size": 2}, {"shape": (3, 2)}])
def test_a_simulators_table_is_a_heat_map(ax, space):
    def reset(state, rng):
        state[0] = 0

    def step(state, action, rng):
        reward = 1.0 * state[0] + 10 * state[1]
        state[0], state[1] = (state[0] + 1) % 3, (state[1] + 1) % 2
        return reward, False

    tr.train(tr.Simulator(reset, step, n_actions=1, **space), tr.QLearning(gamma=0), steps=600, seed=0).plot(ax)
    assert ax.images[0].get_array().filled(-1) == approx(np.array([[0, 1, 2], [10, 11, 12]]))


@pytest.mark.parametrize(("alphas", "scale"), [([1, 0.01, 0.1], "log"), ([0.1, 0.5, 0.9], "linear")])
def test_a_study_has_a_line_for_each_other_setting(ax, alphas, scale):
    learners = tr.grid(tr.Sarsa, gamma=0.9, alpha=alphas) | tr.grid(tr.QLearning, gamma=0.9, alpha=alphas)
    sweep = tr.sweep(tr.problems.cliff(), learners, runs=3, episodes=20, seed=0)
    plots.study(sweep, "alpha", "return", ax=ax)
    means = {s["alpha"]: sweep[n].curve.returns.mean() for n, s in sweep.settings.items() if s["learner"] == "Sarsa"}
    assert (names(ax), ax.get_xscale()) == (["Sarsa", "QLearning"], scale)
    assert ax.lines[0].get_xydata() == approx(np.array(sorted(means.items())))


def test_refusals_say_what_to_do(monkeypatch):
    runs = tr.train(tr.problems.cliff(), tr.QLearning(gamma=1), episodes=5, runs=2, seed=0)
    with pytest.raises(ValueError, match="evaluate_every="):
        plots.curves(runs, "optimality_gap")
    with pytest.raises(ValueError, match=r"runs\[0\]"):
        plots.grid(runs)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match=r"tabrl\[plot\]"):
        runs.plot()
