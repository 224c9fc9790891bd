import numpy as np
import pytest
from pytest import approx

import tabrl as tr
from tabrl import bandits
from tabrl.bandits import ActionValue, Bernoulli, Gaussian, Linear, Table


def greedy(epsilon, **options):
    return ActionValue(explore=tr.EpsilonGreedy(epsilon), **options)


@pytest.mark.parametrize(
    ("learner", "centre", "reward", "optimal"),
    [
        (greedy(0), 0, 1.03, 0.36),
        (greedy(0.01), 0, 1.32, 0.60),
        (greedy(0.1), 0, 1.37, 0.80),
        (bandits.UCB(2), 0, 1.49, 0.855),
        (bandits.Gradient(0.1), 4, None, 0.85),
        (bandits.Gradient(0.1, baseline=False), 4, None, 0.49),
    ],
)
def test_sutton_and_bartos_testbed(learner, centre, reward, optimal):
    curve = tr.train(Gaussian(centre=centre), learner, steps=1000, runs=2000, seed=0).curve
    assert curve.optimal[:, -1].mean() == approx(optimal, abs=0.04)
    assert reward is None or curve.reward[:, -1].mean() == approx(reward, abs=0.1)


def test_an_optimistic_start_tries_every_arm_first(backend):
    run = tr.train(Gaussian(), greedy(0, initial=50, alpha=0.1), steps=10, runs=20, seed=0, backend=backend)
    assert (run.pulls == 1).all()


def test_results_of_a_run_worked_by_hand(backend):
    run = tr.train(Gaussian([1, 3, 2], noise=0), bandits.ExploreThenCommit(2), steps=10, seed=0, backend=backend)
    assert isinstance(run, tr.Run)
    assert (run.pulls.tolist(), run.estimates.tolist(), run.regret) == ([2, 6, 2], [1, 3, 2], 6)
    assert sorted(run.curve.reward[:3]) == sorted(run.curve.reward[3:6]) == [1, 2, 3]
    assert run.curve.optimal.tolist() == (run.curve.reward == 3).tolist()
    assert run.curve.regret.tolist() == np.cumsum(3 - run.curve.reward).tolist()


def test_a_commitment_stands_whatever_comes_later(backend):
    turning = Table([[1, 0]] * 2 + [[-5, 9]] * 98, in_order=True)
    assert tr.train(turning, bandits.ExploreThenCommit(1), steps=100, backend=backend).pulls.tolist() == [99, 1]


@pytest.mark.parametrize("steps", [300, 6000])
def test_ucb_pulls_as_a_plain_loop_does(backend, steps):
    rewards = np.random.default_rng(0).normal([0, 0.3, 0.5, 0.6], size=(steps, 4))
    rewards[:4] = rewards[0]
    pulls, totals = np.ones(4), rewards[0].copy()
    for t in range(4, steps):
        arm = np.argmax(totals / pulls + 1.5 * np.sqrt(np.log(t + 1) / pulls))
        pulls[arm] += 1
        totals[arm] += rewards[t, arm]
    run = tr.train(Table(rewards, in_order=True), bandits.UCB(1.5), steps=steps, backend=backend)
    assert run.pulls.tolist() == pulls.tolist()
    assert run.estimates == approx(totals / pulls)


@pytest.mark.parametrize(
    ("problem", "learner"),
    [
        (Gaussian([0, 0.5, 1]), bandits.UCB(2)),
        (Gaussian([0, 0.5, 1]), bandits.GaussianThompson(1.5)),
        (Bernoulli([0.3, 0.5, 0.7]), bandits.Thompson()),
    ],
)
def test_regret_grows_logarithmically(problem, learner):
    regrets = [tr.train(problem, learner, steps=n, runs=60, seed=0).regret.mean() for n in (1000, 10_000, 100_000)]
    assert 0.5 < (regrets[2] - regrets[1]) / (regrets[1] - regrets[0]) < 2


def test_a_constant_epsilon_has_linear_regret_and_a_constant_step_follows_drift():
    assert tr.train(Gaussian([0, 1]), greedy(0.2), steps=10**6, seed=0).regret == approx(10**5, rel=0.02)
    drifting = Gaussian(np.zeros(10), drift=0.01)
    averaged, tracking = (tr.train(drifting, greedy(0.1, alpha=a), steps=10_000, runs=200, seed=0) for a in (None, 0.1))
    assert tracking.regret.mean() < 0.7 * averaged.regret.mean()
    assert tracking.means.std() == approx(1, abs=0.06)


@pytest.mark.parametrize("learner", [bandits.LinUCB(1), bandits.LinearThompson()])
def test_linear_learners_find_the_weights_and_their_regret_levels_off(learner):
    weights = np.random.default_rng(0).standard_normal((5, 3))
    run = tr.train(Linear(weights), learner, steps=100_000, seed=0)
    assert run.regret < 300
    assert run.weights[run.pulls > 5000] == approx(weights[run.pulls > 5000], abs=0.06)


@pytest.mark.parametrize("problem", [Gaussian(drift=0.1), Linear(np.eye(3)), Table(np.arange(30).reshape(10, 3))])
def test_with_one_seed_learners_meet_the_same_problems(problem):
    first, second = (
        tr.train(problem, one, steps=50, runs=4, seed=3) for one in (greedy(0.5), bandits.GaussianThompson())
    )
    assert np.array_equal(first.means, second.means)
    assert len(np.unique(first.means, axis=0)) > 1


def test_noise_is_normal_into_the_tails(backend):
    from scipy import stats

    draws = tr.train(Gaussian(arms=4_000_000), greedy(0), steps=0, seed=0, backend=backend).means
    assert stats.kstest(draws[:200_000], "norm").pvalue > 0.001
    edges = [-np.inf, -4, -3.654, -3, -2, -1, -0.1, 0, 0.1, 1, 2, 3, 3.654, 4, np.inf]
    assert stats.chisquare(np.histogram(draws, edges)[0], len(draws) * np.diff(stats.norm.cdf(edges))).pvalue > 0.001


def test_memory_does_not_grow_with_the_pulls():
    run = tr.train(Bernoulli([0.25]), bandits.UCB(), steps=3_000_001, seed=0)
    assert sum(array.nbytes for array in run._training.arrays.values()) < 26_000
    assert run.curve.x[-1] == run.curve.episodes.sum() == 3_000_001
    assert (
        np.average(run.curve.reward, weights=run.curve.episodes) == approx(run.estimates[0]) == approx(0.25, abs=0.001)
    )


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: Bernoulli([0.5, 1.5]), r"p\[1\] must be between 0 and 1"),
        (lambda: Gaussian([0, np.nan]), r"means\[1\] is nan"),
        (lambda: Gaussian([0, 1], arms=3), "leave out arms="),
        (lambda: Gaussian([]), "means must be shaped"),
        (lambda: Linear([1, 2]), r"weights must be shaped \(arms, features\)"),
        (lambda: Table(np.ones((3, 2)), np.ones((4, 1))), "contexts has 4 rows, but rewards has 3"),
        (lambda: bandits.UCB(-1), "c must be between 0"),
        (lambda: tr.train(Gaussian(), bandits.Thompson(), steps=1), r"use GaussianThompson\(\)"),
        (lambda: tr.train(Table([[0, 2.5]]), bandits.Thompson(), steps=1), r"use GaussianThompson\(\)"),
        (lambda: tr.train(Gaussian(), bandits.LinUCB(), steps=1), "needs contexts"),
        (lambda: tr.train(Gaussian(), tr.QLearning(gamma=0), steps=1), "one from tabrl.bandits"),
        (lambda: tr.train(tr.problems.cycle(), bandits.UCB(), steps=1), "one for states"),
        (lambda: tr.train(Gaussian(), bandits.UCB(), steps=1, record=True), "record= is for problems with states"),
        (lambda: tr.train(Gaussian(), bandits.UCB(), steps=1, runs=10**12), r"needs [\d,.]+ GB"),
    ],
)
def test_bad_input_is_refused(attempt, message):
    with pytest.raises((ValueError, TypeError), match=message):
        attempt()


@pytest.mark.parametrize("paid", [0, -3])
def test_a_tie_at_the_commitment_is_broken_at_random_and_once(backend, paid):
    runs = tr.train(
        Gaussian([paid] * 4, noise=0), bandits.ExploreThenCommit(2), steps=50, runs=2000, seed=0, backend=backend
    )
    assert (runs.pulls.max(axis=1) == 44).all()
    assert np.bincount(runs.pulls.argmax(axis=1)) / 2000 == approx([0.25] * 4, abs=0.035)
